import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.BiFunction;
import org.apache.spark.sql.SparkSession;

/** Times writes to the keyed table with and without the check of its primary key. */
public final class KeyCheckBenchmark {
  private static final List<String> TABLES = List.of("enforced", "unenforced");

  private KeyCheckBenchmark() {}

  public static void main(String[] arguments) throws IOException {
    try (SparkSession spark = SparkSession.builder().getOrCreate()) {
      spark.sql("USE benostream.default");
      for (String table : TABLES) {
        spark.sql(
            "CREATE TABLE %s TBLPROPERTIES ('primary_key' = 'key', 'primary_key.enforced' = '%s') AS %s"
                .formatted(
                    table,
                    table.equals("enforced"),
                    KeyedTable.rows("id", 0, KeyedTable.ROWS, KeyedTable.FILES)));
      }
      System.out.println("| Spark " + spark.version() + " | Enforced | Not enforced |");
      System.out.println("|---|---|---|");
      compare("MERGE 100,000 rows", (table, turn) -> KeyedTable.merge(spark, table, 100_000, turn));
      for (long rows : List.of(100L, 1_000_000L)) {
        compare(
            String.format(Locale.ROOT, "INSERT %,d rows", rows),
            (table, turn) -> {
              // Below zero, where neither the table nor another turn has ids.
              String ids = "id - " + (turn + 1) * rows * 2;
              return Race.sql(
                  spark, "INSERT INTO " + table + " " + KeyedTable.rows(ids, 0, rows, 2));
            });
      }
    }
  }

  private static void compare(String name, BiFunction<String, Integer, Race.Timed> write) {
    Map<String, Integer> turns = new HashMap<>();
    Map<String, Double> medians =
        Race.medians(
            name, 1, 3, TABLES, table -> write.apply(table, turns.merge(table, 1, Integer::sum)));
    System.out.printf(
        Locale.ROOT,
        "| %s | %.2f s | %.2f s |%n",
        name,
        medians.get("enforced"),
        medians.get("unenforced"));
  }
}
