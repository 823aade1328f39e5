import com.benostreamdb.spark.hyperspace.Hyperspace;
import com.benostreamdb.spark.hyperspace.IndexConfig;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.IntFunction;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** Filters and joins TPC-H-shaped orders and line items in Parquet, with the rules on and off. */
public final class CoveringBenchmark {
  private static final long ORDERS = Long.getLong("orders", 6_000_000);
  private static final int ITEMS_PER_ORDER = 4;
  private static final int FILES = 16;

  /** One count for the shuffles and the buckets. Spark's 200 would slow both on one machine. */
  private static final int PARTITIONS = 32;

  private final SparkSession spark;
  private final String folder = System.getProperty("spark.sql.warehouse.dir") + "-files/";

  private CoveringBenchmark(SparkSession spark) {
    this.spark = spark;
  }

  public static void main(String[] arguments) throws Exception {
    try (SparkSession spark =
        SparkSession.builder().config("spark.sql.shuffle.partitions", PARTITIONS).getOrCreate()) {
      new CoveringBenchmark(spark).run();
    }
  }

  private void run() {
    writeTables();
    System.out.printf(
        Locale.ROOT, "%,d orders and %,d line items%n%n", ORDERS, ORDERS * ITEMS_PER_ORDER);
    index(
        "lineitem",
        "by_part",
        "l_partkey",
        "l_orderkey",
        "l_quantity",
        "l_extendedprice",
        "l_shipdate");
    index("lineitem", "by_order", "l_orderkey", "l_extendedprice", "l_discount");
    index("orders", "orders", "o_orderkey", "o_orderdate", "o_orderpriority");
    System.out.println("\n| Spark " + spark.version() + " | Rules on | Rules off | Off / on |");
    System.out.println("|---|---|---|---|");
    race(
        "The line items of one part",
        20,
        30,
        turn ->
            "SELECT l_orderkey, l_quantity, l_extendedprice, l_shipdate FROM lineitem WHERE"
                + " l_partkey = "
                + turn * 7919L % (ORDERS * 2 / 15));
    String join =
        "SELECT o_orderpriority, o_orderdate, l_extendedprice * (1 - l_discount) AS revenue FROM"
            + " orders JOIN lineitem ON l_orderkey = o_orderkey";
    String plan = spark.sql(join).queryExecution().executedPlan().toString();
    if (plan.contains("Exchange") || plan.contains("Sort [")) {
      throw new IllegalStateException("The join shuffles or sorts: " + plan);
    }
    race(
        "Join all orders with their line items",
        1,
        5,
        turn -> "SELECT count(*), sum(hash(*)) FROM (" + join + ")");
  }

  /** Keys are scattered over the files, as after loads by date, so no file can be skipped. */
  private void writeTables() {
    write(
        "orders",
        ORDERS,
        "id * 1000003 % " + ORDERS + " AS o_orderkey",
        "pmod(hash(id, 1), " + ORDERS / 10 + "L) AS o_custkey",
        "CAST(pmod(hash(id, 2), 50000000) / 100 AS DECIMAL(12, 2)) AS o_totalprice",
        "date_add(DATE'1992-01-01', pmod(hash(id, 3), 2400)) AS o_orderdate",
        "elt(1 + pmod(hash(id, 4), 5), '1-URGENT', '2-HIGH', '3-MEDIUM', '4-NOT SPECIFIED',"
            + " '5-LOW') AS o_orderpriority",
        "md5(string(id)) AS o_comment");
    write(
        "lineitem",
        ORDERS * ITEMS_PER_ORDER,
        "id * 1000033 % " + ORDERS + " AS l_orderkey",
        "pmod(hash(id, 5), " + ORDERS * 2 / 15 + "L) AS l_partkey",
        "int(1 + id DIV " + ORDERS + ") AS l_linenumber",
        "CAST(1 + pmod(hash(id, 6), 50) AS DECIMAL(12, 2)) AS l_quantity",
        "CAST(pmod(hash(id, 7), 10000000) / 100 AS DECIMAL(12, 2)) AS l_extendedprice",
        "CAST(pmod(hash(id, 8), 11) / 100 AS DECIMAL(12, 2)) AS l_discount",
        "date_add(DATE'1992-01-01', pmod(hash(id, 9), 2500)) AS l_shipdate",
        "left(md5(string(id)), 27) AS l_comment");
  }

  private void write(String table, long rows, String... columns) {
    spark.range(0, rows, 1, FILES).selectExpr(columns).write().parquet(folder + table);
    spark.read().parquet(folder + table).createOrReplaceTempView(table);
  }

  private void index(String table, String name, String key, String... included) {
    Hyperspace hyperspace = new Hyperspace(spark);
    long start = System.nanoTime();
    hyperspace.createIndex(
        spark.read().parquet(folder + table),
        new IndexConfig(name, List.of(key), List.of(included)));
    double seconds = (System.nanoTime() - start) / 1e9;
    Row sizes = hyperspace.index(name).select("sizeIndexFiles", "sizeSourceFiles").first();
    System.out.printf(
        Locale.ROOT,
        "Index %s: %.1f s, %,d MB for %,d MB of source%n",
        name,
        seconds,
        sizes.getLong(0) >> 20,
        sizes.getLong(1) >> 20);
  }

  /** Each turn has its own query, which both contenders run. */
  private void race(String name, int warmUps, int turns, IntFunction<String> query) {
    Race.requireIndex(Hyperspace.enable(spark).sql(query.apply(0)));
    Map<Boolean, Integer> taken = new HashMap<>();
    Map<Boolean, Double> medians =
        Race.medians(
            name,
            warmUps,
            turns,
            List.of(true, false),
            on ->
                Race.sql(
                    on ? Hyperspace.enable(spark) : Hyperspace.disable(spark),
                    query.apply(taken.merge(on, 1, Integer::sum))));
    Hyperspace.enable(spark);
    System.out.printf(
        Locale.ROOT,
        "| %s | %,.0f ms | %,.0f ms | %.1fx |%n",
        name,
        1000 * medians.get(true),
        1000 * medians.get(false),
        medians.get(false) / medians.get(true));
  }
}
