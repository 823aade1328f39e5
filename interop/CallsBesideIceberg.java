import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/**
 * Iceberg reads our default table, and each catalog's procedures work when Iceberg's extension is
 * the only one that is named.
 */
public final class CallsBesideIceberg {
  private CallsBesideIceberg() {}

  public static void main(String[] arguments) throws IOException {
    try (SparkSession spark = SparkSession.builder().getOrCreate()) {
      spark.sql(
          "CREATE TABLE benostream.default.t AS SELECT id, array(1F, 2F) AS v FROM range(0, 2, 1,"
              + " 1)");
      spark.sql("UPDATE benostream.default.t SET v = array(3F, 4F) WHERE id = 1");
      expectOne(spark, "SELECT 1 FROM ice.default.t HAVING count(*) = 2 AND sum(v[1]) = 6");
      // Iceberg has a procedure of this name too, and its grammar takes only literals.
      spark.sql(
          "CALL benostream.system.expire_snapshots(:name, older_than => current_timestamp() +"
              + " INTERVAL 1 DAY)",
          Map.<String, Object>of("name", "t"));
      expectOne(spark, "SELECT * FROM benostream.default.t.snapshots");
      expectOne(spark, "CALL benostream.system.add_index('t', 'id', 'bitmap')");

      spark.sql("CREATE TABLE ice.db.t USING iceberg AS SELECT id FROM range(0, 9, 1, 3)");
      spark.sql(
          "CALL ice.system.rewrite_data_files(table => 'db.t', strategy => 'sort', sort_order =>"
              + " 'id DESC', options => map('rewrite-all', 'true'))");
      expectOne(spark, "SELECT * FROM ice.db.t.files");
      System.out.println("scenario passed");
    }
  }

  private static void expectOne(SparkSession spark, String statement) {
    List<Row> rows = spark.sql(statement).collectAsList();
    if (rows.size() != 1) {
      throw new AssertionError(statement + " gave " + rows);
    }
  }
}
