import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import org.apache.commons.codec.digest.DigestUtils;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.types.StructType;

/** Indexes the keyed table, and finds and merges rows by key, beside Iceberg and Lance. */
public final class LookupBenchmark {
  private static final long FEW_ROWS = KeyedTable.ROWS / 10;
  private static final String OURS = "benostream.default.keyed";
  private static final String OURS_SMALL = "benostream.default.small";
  private static final String ICEBERG = "ice.db.keyed";
  private static final String FOREIGN = "spark_catalog.default.keyed";
  private static final String LANCE = "lance";

  private final SparkSession spark;

  private LookupBenchmark(SparkSession spark) {
    this.spark = spark;
  }

  public static void main(String[] arguments) throws Exception {
    try (SparkSession spark = KeyedTable.sessionWithPeers()) {
      new LookupBenchmark(spark).run();
    }
  }

  private void run() throws Exception {
    createTables();
    System.out.println(
        "| Spark " + spark.version() + " | BenoStream | Beside | Its time | Its time / ours |");
    System.out.println("|---|---|---|---|---|");

    spark.sql("CALL benostream.system.add_index('" + OURS + "', 'key', 'bitmap')");
    Map<String, Double> builds =
        Race.medians(
            "the build",
            0,
            3,
            List.of(OURS, LANCE),
            table -> Race.time(() -> table.equals(LANCE) ? LanceTable.buildIndex() : rebuild()));
    print("Build the key's index", builds.get(OURS), "Lance's B-tree", builds.get(LANCE));

    spark.sql("CALL benostream.system.add_index('" + OURS_SMALL + "', 'key', 'bitmap')");
    spark.sql("CALL benostream.system.add_index('" + FOREIGN + "', 'key', 'bitmap')");
    Map<String, Double> lookups =
        Race.medians("a lookup", 1000, 500, List.of(OURS, LANCE, OURS_SMALL), inTurns(this::find));
    print("Find a row by key", lookups.get(OURS), "Lance's B-tree in a task", lookups.get(LANCE));
    print(
        "Find a row by key",
        lookups.get(OURS),
        "Ours, on a tenth of the rows",
        lookups.get(OURS_SMALL));
    // Iceberg's scan is too slow for so many turns, so it has its own race.
    Map<String, Double> scans =
        Race.medians("a lookup", 100, 100, List.of(OURS, FOREIGN, ICEBERG), inTurns(this::find));
    print("Find a row by key", scans.get(OURS), "Iceberg with Bloom filters", scans.get(ICEBERG));
    print(
        "The same in a foreign Parquet table",
        scans.get(FOREIGN),
        "Iceberg with Bloom filters",
        scans.get(ICEBERG));

    Goals.atLeast(
        2, "Key lookup: Lance's B-tree in a task / ours", lookups.get(LANCE) / lookups.get(OURS));

    Map<String, Double> merges =
        Race.medians("the MERGE", 2, 5, List.of(OURS, ICEBERG), inTurns(this::merge));
    print(
        "MERGE 1,000 rows by key",
        merges.get(OURS),
        "Iceberg with Bloom filters",
        merges.get(ICEBERG));
  }

  private void createTables() throws Exception {
    Path parquet = Path.of(System.getProperty("spark.sql.warehouse.dir") + "-parquet");
    spark.conf().set("spark.sql.parquet.outputTimestampType", "TIMESTAMP_MICROS");
    spark.sql(
        "CREATE TABLE "
            + OURS
            + " AS "
            + KeyedTable.rows("id", 0, KeyedTable.ROWS, KeyedTable.FILES));
    spark.sql(
        "CREATE TABLE "
            + OURS_SMALL
            + " AS "
            + KeyedTable.rows("id", 0, FEW_ROWS, KeyedTable.FILES));
    spark.sql(
        "CREATE TABLE "
            + FOREIGN
            + " USING parquet LOCATION '"
            + parquet
            + "' AS "
            + KeyedTable.rows("id", 0, KeyedTable.ROWS, KeyedTable.FILES));
    spark.sql(
        "CREATE TABLE "
            + ICEBERG
            + " USING iceberg TBLPROPERTIES ('format-version' = '3', 'write.merge.mode' ="
            + " 'merge-on-read', 'write.parquet.bloom-filter-enabled.column.key' = 'true') AS "
            + KeyedTable.rows("id", 0, KeyedTable.ROWS, KeyedTable.FILES));
    LanceTable.copyFrom(parquet, Path.of(parquet + "-lance"));
    spark
        .udf()
        .register(
            "lance_find",
            (UDF1<String, Row>) LanceTable::find,
            StructType.fromDDL(LanceTable.COLUMNS));
  }

  private List<Row> rebuild() {
    spark.sql("CALL benostream.system.rebuild_index('" + OURS + "')");
    return List.of();
  }

  /** Each turn has a new key, which all tables hold. */
  private Race.Timed find(String table, int turn) {
    String key = DigestUtils.md5Hex(Long.toString(turn * 104_729L % FEW_ROWS));
    Race.Timed found =
        Race.sql(
            spark,
            table.equals(LANCE)
                ? "SELECT inline(array(lance_find('" + key + "'))) FROM range(0, 1, 1, 1)"
                : "SELECT * FROM " + table + " WHERE key = '" + key + "'");
    if (found.answer().size() != 1) {
      throw new IllegalStateException(table + " gave " + found.answer());
    }
    return found;
  }

  private Race.Timed merge(String table, int turn) {
    double seconds = KeyedTable.merge(spark, table, 1000, turn).seconds();
    return new Race.Timed(
        seconds, Race.sql(spark, "SELECT count(*), sum(hash(amount)) FROM " + table).answer());
  }

  private static Function<String, Race.Timed> inTurns(
      java.util.function.BiFunction<String, Integer, Race.Timed> work) {
    Map<String, Integer> turns = new HashMap<>();
    return table -> work.apply(table, turns.merge(table, 1, Integer::sum));
  }

  private static void print(String task, double ours, String peer, double theirs) {
    System.out.printf(
        Locale.ROOT,
        "| %s | %,.1f ms | %s | %,.1f ms | %.2fx |%n",
        task,
        1000 * ours,
        peer,
        1000 * theirs,
        theirs / ours);
  }
}
