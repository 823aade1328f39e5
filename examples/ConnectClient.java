import com.benostreamdb.spark.connect.BenoStreamCall;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.connect.Dataset;
import org.apache.spark.sql.connect.SparkSession;
import org.sparkproject.com.google.protobuf.Any;
import org.sparkproject.com.google.protobuf.InvalidProtocolBufferException;
import scala.runtime.BoxedUnit;

/**
 * Walks a DataFrame of edges from Spark 4's Connect client. Its argument is the server's address,
 * such as {@code sc://localhost}. docs/spark-connect.md gives the command.
 */
public final class ConnectClient {
  private ConnectClient() {}

  public static void main(String[] arguments) throws InvalidProtocolBufferException {
    try (SparkSession spark = SparkSession.builder().remote(arguments[0]).create()) {
      Dataset<Row> edges = spark.sql("SELECT id AS src, id * 2 AS dst FROM range(1, 100)");
      BenoStreamCall walk =
          new BenoStreamCall("graph_neighbors")
              .relation("table", edges.plan().getRoot().toByteArray())
              .integers("seeds", 3)
              .integer("hops", 2);
      Any message = Any.parseFrom(walk.pack());
      spark
          .newDataFrame(
              relation -> {
                relation.setExtension(message);
                return BoxedUnit.UNIT;
              })
          .orderBy("hop")
          .show();
    }
  }
}
