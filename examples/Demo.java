import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.functions;

/**
 * What {@code bin/demo} runs: load vectors, index them, and compare a search with an exact scan.
 */
public final class Demo {
  private static final int QUERIES = 30;
  private static final String GENERATED =
      """
      SELECT id, transform(sequence(1, 256), i -> float(hash(id % 500, i) / 2e9 + hash(id, i) / 4e9)) AS embedding
      FROM range(50000)\
      """;

  private record Timed(List<Double> distances, double millis) {}

  private final SparkSession spark;
  private final String column;

  private Demo(SparkSession spark, String column) {
    this.spark = spark;
    this.column = "`" + column.replace("`", "``") + "`";
  }

  public static void main(String[] arguments) {
    boolean generate = arguments.length == 0;
    try (SparkSession spark = SparkSession.builder().getOrCreate()) {
      Demo demo = new Demo(spark, generate ? "embedding" : arguments[1]);
      demo.load(generate ? spark.sql(GENERATED) : spark.read().parquet(arguments[0]));
      demo.search();
    } catch (Exception e) {
      Throwable cause = e;
      while (cause.getCause() != null) {
        cause = cause.getCause();
      }
      System.err.println(
          cause.toString().lines().findFirst().orElseThrow().replaceFirst("^[\\w.]+: ", ""));
      System.exit(1);
    }
  }

  private void load(Dataset<Row> source) {
    source.createOrReplaceTempView("source");
    run("CREATE TABLE benostream.default.vectors USING benostream AS SELECT * FROM source");
    run(
        "CREATE INDEX nearest ON benostream.default.vectors USING hnsw ("
            + column
            + ") OPTIONS (metric = 'l2')");
    System.out.println(
        spark.table("benostream.default.vectors").count() + " rows are loaded and indexed.");
  }

  private void run(String statement) {
    long start = System.nanoTime();
    spark.sql(statement);
    System.out.printf(Locale.ROOT, "%s  -- %.1f s%n", statement, (System.nanoTime() - start) / 1e9);
  }

  private void search() {
    List<String> queries =
        spark
            .table("benostream.default.vectors")
            .selectExpr("CAST(" + column + " AS ARRAY<DOUBLE>) AS v")
            .where("l2_distance(v, v) = 0 AND size(v) > 0")
            .orderBy(functions.rand(1))
            .limit(QUERIES)
            .collectAsList()
            .stream()
            .map(
                row ->
                    "SELECT *, l2_distance("
                        + column
                        + ", "
                        + row.getList(0).stream()
                            .map(x -> x + "D")
                            .collect(joining(", ", "array(", ")"))
                        + ") AS _distance FROM benostream.default.vectors ORDER BY _distance LIMIT"
                        + " 10")
            .toList();
    if (queries.isEmpty()) {
      throw new IllegalArgumentException(
          column + " holds no usable vector. Give a column with arrays of numbers");
    }
    System.out.println("\nThe ten nearest neighbours of one row, and the plan:");
    Dataset<Row> first = spark.sql(queries.get(0));
    first.show(10, 30);
    System.out.println(
        first
            .queryExecution()
            .executedPlan()
            .toString()
            .replaceAll("\\[[-\\d.,E]{40,}[^\\]]*\\]?", "[...]"));

    List<Timed> indexed = new ArrayList<>();
    List<Timed> exact = new ArrayList<>();
    long found = 0;
    long wanted = 0;
    for (String query : queries) {
      Timed truth = time(query, true);
      Timed answer = time(query, false);
      exact.add(truth);
      indexed.add(answer);
      double tenth = truth.distances().get(truth.distances().size() - 1);
      found +=
          answer.distances().stream()
              .filter(distance -> Double.compare(distance, tenth) <= 0)
              .count();
      wanted += truth.distances().size();
    }
    System.out.printf(
        Locale.ROOT,
        "Over %d queries: recall@10 %.3f, median %.0f ms with the index and %.0f ms with an exact"
            + " scan.%n",
        queries.size(),
        (double) found / wanted,
        median(indexed),
        median(exact));
  }

  private Timed time(String query, boolean exact) {
    spark.conf().set("spark.benostream.search.exact", exact);
    long start = System.nanoTime();
    List<Row> rows = spark.sql(query).collectAsList();
    return new Timed(
        rows.stream().map(row -> row.getDouble(row.length() - 1)).toList(),
        (System.nanoTime() - start) / 1e6);
  }

  private static double median(List<Timed> runs) {
    return runs.stream().mapToDouble(Timed::millis).sorted().toArray()[runs.size() / 2];
  }
}
