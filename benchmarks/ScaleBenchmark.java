import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.spark.sql.SparkSession;

/**
 * Builds and searches a million vectors and a tenth of them. The engine fails a task that exceeds
 * the memory budget, so a run that ends has kept it.
 */
public final class ScaleBenchmark {
  private static final String BUDGET = "1g";
  private static final int FEW = 100_000;
  private static final int MANY = 10 * FEW;
  private static final List<Integer> SIZES = List.of(FEW, MANY);
  private static final int RECALL_QUERIES = 50;

  private final SparkSession spark;
  private final VectorSet data;
  private int nextQuery;

  private ScaleBenchmark(SparkSession spark, VectorSet data) {
    this.spark = spark;
    this.data = data;
  }

  public static void main(String[] arguments) throws IOException {
    try (SparkSession spark =
        SparkSession.builder().config("spark.benostream.native.memory", BUDGET).getOrCreate()) {
      new ScaleBenchmark(spark, VectorSet.million(Path.of(arguments[0]))).run();
    }
  }

  private void run() {
    spark.read().parquet(data.parquet("base").toString()).createOrReplaceTempView("source");
    for (int rows : SIZES) {
      spark.sql("CREATE TABLE " + table(rows) + " AS SELECT * FROM source WHERE id < " + rows);
    }
    build(FEW);
    spark.sql("DROP INDEX i ON " + table(FEW));
    Map<Integer, Double> builds = Race.medians("a build", 0, 1, SIZES, this::build);
    Map<Integer, Double> onDriver = Race.medians("a search", 1000, 200, SIZES, this::timeSearch);
    spark.conf().set("spark.benostream.driver.answers", false);
    Map<Integer, Double> inJob = Race.medians("a search", 200, 200, SIZES, this::timeSearch);

    System.out.println(
        "| Vectors, within " + BUDGET + " | Build | Recall@10 | Top 10 | As a job |");
    System.out.println("|---|---|---|---|---|");
    for (int rows : SIZES) {
      System.out.printf(
          Locale.ROOT,
          "| %,d | %.1f s | %.3f | %.1f ms | %.1f ms |%n",
          rows,
          builds.get(rows),
          recall(rows),
          1000 * onDriver.get(rows),
          1000 * inJob.get(rows));
    }
    Goals.atMost(13, "Ten times the vectors: build", builds.get(MANY) / builds.get(FEW));
    Goals.atMost(2, "Ten times the vectors: top 10", onDriver.get(MANY) / onDriver.get(FEW));
  }

  private static String table(int rows) {
    return "benostream.default.t" + rows;
  }

  private Race.Timed build(int rows) {
    return Race.sql(
        spark, "CREATE INDEX i ON " + table(rows) + " (embedding) OPTIONS (metric = 'l2')");
  }

  /** The two tables have different neighbours, so only their number is compared. */
  private Race.Timed timeSearch(int rows) {
    Race.Timed found = Race.sql(spark, search(rows, nextQuery++));
    return new Race.Timed(found.seconds(), List.of(found.answer().size() + " rows"));
  }

  private String search(int rows, int query) {
    return "SELECT id, l2_distance(embedding, %s) AS d FROM %s ORDER BY d LIMIT %d"
        .formatted(data.literal(query), table(rows), VectorSet.K);
  }

  private double recall(int rows) {
    return data.recall(
        RECALL_QUERIES, id -> id < rows, query -> spark.sql(search(rows, query)).collectAsList());
  }
}
