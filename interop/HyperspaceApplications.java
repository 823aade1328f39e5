import com.benostreamdb.spark.hyperspace.Hyperspace;
import com.benostreamdb.spark.hyperspace.IndexConfig;
import java.util.List;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerTaskEnd;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/**
 * The Hyperspace API from Java. The first run creates one index and dies while it builds another,
 * and the second goes on from there.
 */
public final class HyperspaceApplications {
  private static final int KILLED = 9;

  private HyperspaceApplications() {}

  public static void main(String[] arguments) throws Exception {
    try (SparkSession spark = SparkSession.builder().getOrCreate()) {
      Hyperspace hyperspace = new Hyperspace(spark);
      IndexConfig second =
          IndexConfig.builder().indexName("second").indexBy("name").include("id").create();
      if (hyperspace.indexes().isEmpty()) {
        spark.range(1000).selectExpr("id", "concat('n', id) AS name").write().parquet("table");
        Dataset<Row> table = spark.read().parquet("table");
        hyperspace.createIndex(table, new IndexConfig("first", List.of("id"), List.of("name")));
        spark.conf().set("spark.hyperspace.index.numBuckets", 1000);
        spark
            .sparkContext()
            .addSparkListener(
                new SparkListener() {
                  @Override
                  public void onTaskEnd(SparkListenerTaskEnd task) {
                    if (task.taskInfo().index() == 10) {
                      Runtime.getRuntime().halt(KILLED);
                    }
                  }
                });
        hyperspace.createIndex(table, second);
      } else {
        Dataset<Row> table = spark.read().parquet("table");
        hyperspace.createIndex(table, second);
        Hyperspace.enable(spark);
        hyperspace.explain(table.where("id = 7"), true);
        hyperspace.whyNot(table.where("name = 'n8'"));
        System.out.println("found " + table.where("name = 'n8'").collectAsList());
      }
    }
  }
}
