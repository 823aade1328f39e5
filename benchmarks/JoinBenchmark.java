import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;

/**
 * A nearest-neighbour join, beside Lance's HNSW in Spark tasks and beside Spark's own join over
 * Parquet.
 */
public final class JoinBenchmark {
  private static final double TARGET_RECALL = 0.99;
  private static final int RECALL_QUERIES = 500;
  private static final List<Integer> WIDTHS =
      List.of(20, 24, 28, 32, 40, 48, 56, 64, 80, 100, 128, 160, 200, 300);

  /** With more, Spark's sort spills to disk and each query takes longer. */
  private static final int SPARKS_QUERIES = 4;

  private static final int TURNS = 3;
  private static final int DEFAULT_EF = 200;

  /** Gives rows that start with the query's id and the neighbour's. */
  private interface Join {
    Dataset<Row> of(String queries, int ef);
  }

  private record Tuned(Join join, int ef, double recall, double sampleSeconds) {}

  private final SparkSession spark;
  private final VectorSet data;

  private JoinBenchmark(SparkSession spark, VectorSet data) {
    this.spark = spark;
    this.data = data;
  }

  public static void main(String[] arguments) throws IOException {
    try (SparkSession spark = SparkSession.builder().getOrCreate()) {
      spark.sql("USE benostream.default");
      System.out.println(
          "| Spark "
              + spark.version()
              + " | 10,000 queries | Lance | Speed-up | At the default ef | Spark, for each query |"
              + " Speed-up at the default ef |");
      System.out.println("|---|---|---|---|---|---|---|");
      for (VectorSet data : VectorSet.in(Path.of(arguments[0]))) {
        new JoinBenchmark(spark, data).run();
      }
    }
  }

  private void run() throws IOException {
    load();
    Race.requireIndex(ours("queries", 1));
    Tuned ours = tune(this::ours).orElseThrow();
    Tuned usual = at(this::ours, DEFAULT_EF);
    Tuned peer =
        Stream.of(false, true)
            .flatMap(refines -> tune((queries, ef) -> lance(queries, ef, refines)).stream())
            .min(Comparator.comparing(Tuned::sampleSeconds))
            .orElseThrow();
    // Tuning has warmed them up.
    Map<Tuned, Double> seconds =
        Race.medians(
            "the number of pairs",
            0,
            TURNS,
            List.of(ours, usual, peer),
            tuned -> Race.time(() -> totalOf(tuned.join().of("queries", tuned.ef()))));
    ToDoubleFunction<Tuned> time = tuned -> requireNonNull(seconds.get(tuned));
    Function<Tuned, String> cell =
        tuned ->
            String.format(
                Locale.ROOT,
                "%.2f s (ef %d, recall %.3f)",
                time.applyAsDouble(tuned),
                tuned.ef(),
                tuned.recall());

    double sparks = sparksSecondsPerQuery();
    System.out.printf(
        Locale.ROOT,
        "| %s | %s | %s | %.1fx | %s | %.0f ms | %,.0fx |%n",
        data.name,
        cell.apply(ours),
        cell.apply(peer),
        time.applyAsDouble(peer) / time.applyAsDouble(ours),
        cell.apply(usual),
        sparks * 1000,
        sparks * data.queries.length / time.applyAsDouble(usual));
  }

  private void load() throws IOException {
    spark.read().parquet(data.parquet("base").toString()).createOrReplaceTempView("plain");
    spark.sql("DROP TABLE IF EXISTS t");
    spark.sql("CREATE TABLE t AS SELECT * FROM plain");
    spark.sql("CREATE INDEX i ON t (embedding) OPTIONS (metric = '" + data.usualMetric + "')");
    LanceVectors.index(
        data,
        Path.of(
            new org.apache.hadoop.fs.Path(spark.conf().get("spark.sql.warehouse.dir"))
                .toUri()
                .getPath(),
            "lance-" + data.name));
    Dataset<Row> queries =
        spark
            .read()
            .parquet(data.parquet("queries").toString())
            .repartition(spark.sparkContext().defaultParallelism())
            .localCheckpoint();
    queries.createOrReplaceTempView("queries");
    queries.where("id < " + RECALL_QUERIES).createOrReplaceTempView("sample");
  }

  /** The narrowest search that reaches the target. */
  private Optional<Tuned> tune(Join join) {
    return WIDTHS.stream()
        .map(ef -> at(join, ef))
        .filter(tuned -> tuned.recall() >= TARGET_RECALL)
        .findFirst();
  }

  private Tuned at(Join join, int ef) {
    long start = System.nanoTime();
    List<Row> pairs = join.of("sample", ef).collectAsList();
    double seconds = (System.nanoTime() - start) / 1e9;
    return new Tuned(join, ef, data.recall(data.usualMetric, RECALL_QUERIES, pairs), seconds);
  }

  private Dataset<Row> ours(String queries, int ef) {
    return spark.sql(
        "SELECT query.id AS q, neighbor.id, _distance FROM knn_join('%s', 'embedding', 't', 'embedding', %d, map('metric', '%s', 'ef', '%d'))"
            .formatted(queries, VectorSet.K, data.usualMetric, ef));
  }

  private Dataset<Row> lance(String queries, int ef, boolean refines) {
    String metric = data.usualMetric;
    return spark.createDataFrame(
        spark
            .table(queries)
            .queryExecution()
            .toRdd()
            .toJavaRDD()
            .flatMap(
                query ->
                    LanceVectors.nearest(
                            query.getLong(0), query.getArray(1).toFloatArray(), metric, ef, refines)
                        .iterator()),
        StructType.fromDDL("q BIGINT, id BIGINT, _distance FLOAT"));
  }

  /**
   * Every column is computed, and little is collected. Lance gives a few queries fewer than k rows.
   */
  private List<Row> totalOf(Dataset<Row> pairs) {
    return pairs
        .selectExpr(
            "count(*) >= " + TARGET_RECALL * VectorSet.K * data.queries.length,
            "max(q)",
            "sum(id) > 0",
            "isnan(sum(_distance))")
        .collectAsList();
  }

  private double sparksSecondsPerQuery() {
    // Adding zero keeps our rule from taking the join.
    String ranking =
        data.usualMetric.equals("l2")
            ? "DISTANCE vector_l2_distance"
            : "SIMILARITY vector_cosine_similarity";
    String join =
        "SELECT q.id, plain.id FROM (SELECT /*+ REPARTITION(2) */ * FROM queries WHERE id < %d) q"
            + " JOIN plain APPROX NEAREST %d BY %s(q.embedding, plain.embedding) + 0";

    // Its second run is warm.
    String statement = join.formatted(SPARKS_QUERIES, VectorSet.K, ranking);
    return Math.min(Race.sql(spark, statement).seconds(), Race.sql(spark, statement).seconds())
        / SPARKS_QUERIES;
  }
}
