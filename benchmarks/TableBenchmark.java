import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/**
 * Writes, scans and merges the keyed table beside Parquet, Iceberg and Delta. The contenders take
 * turns, and have to agree on every answer.
 */
public final class TableBenchmark {
  private static final long ROWS = 10_000_000;
  private static final int FILES = 16;
  private static final long MERGED_ROWS = 100_000;

  /** Both peers mark deleted rows as we do, which is their fastest way to merge. */
  private enum Format {
    BENOSTREAM("benostream.default.keyed", "USING benostream"),
    PARQUET("spark_catalog.default.keyed_parquet", "USING parquet"),
    ICEBERG(
        "ice.db.keyed",
        "USING iceberg TBLPROPERTIES ('format-version' = '3', 'write.merge.mode' ="
            + " 'merge-on-read')"),
    DELTA(
        "spark_catalog.default.keyed_delta",
        "USING delta TBLPROPERTIES ('delta.enableDeletionVectors' = 'true')");

    final String table;
    final String definition;

    Format(String table, String definition) {
      this.table = table;
      this.definition = definition;
    }
  }

  private final SparkSession spark;
  private final List<Format> formats;

  private TableBenchmark(SparkSession spark, List<Format> formats) {
    this.spark = spark;
    this.formats = formats;
  }

  /** The arguments may name some of the formats. */
  public static void main(String[] arguments) throws IOException {
    try (SparkSession spark =
        SparkSession.builder()
            .config(
                "spark.sql.extensions",
                System.getProperty("spark.sql.extensions")
                    + ",org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions,io.delta.sql.DeltaSparkSessionExtension")
            .config(
                "spark.sql.catalog.spark_catalog",
                "org.apache.spark.sql.delta.catalog.DeltaCatalog")
            .config("spark.sql.catalog.ice", "org.apache.iceberg.spark.SparkCatalog")
            .config("spark.sql.catalog.ice.type", "hadoop")
            .config(
                "spark.sql.catalog.ice.warehouse",
                System.getProperty("spark.sql.warehouse.dir") + "-iceberg")
            .getOrCreate()) {
      new TableBenchmark(
              spark,
              arguments.length == 0
                  ? List.of(Format.values())
                  : Stream.of(arguments).map(Format::valueOf).toList())
          .run();
    }
  }

  private void run() throws IOException {
    System.out.println(
        "| Spark "
            + spark.version()
            + formats.stream().map(format -> " | " + format).collect(joining())
            + " | Fastest peer / ours |");
    System.out.println("|---".repeat(formats.size() + 2) + "|");

    spark.sql(keyedRows("id", 0, ROWS, FILES)).localCheckpoint().createOrReplaceTempView("held");
    formats.forEach(format -> create(format, "SELECT * FROM held WHERE id % 10 = 0"));
    compare(
        "Write rows held in memory", 0, 3, formats, format -> create(format, "SELECT * FROM held"));
    // Otherwise the collector would keep marking those rows while the scans run.
    new JavaSparkContext(spark.sparkContext())
        .getPersistentRDDs()
        .values()
        .forEach(held -> held.unpersist(true));
    compare(
        "Generate and write",
        0,
        1,
        formats,
        format -> create(format, keyedRows("id", 0, ROWS, FILES)));
    StringBuilder sizes = new StringBuilder("| Size");
    for (Format format : formats) {
      sizes.append(String.format(Locale.ROOT, " | %,d MB", bytesOf(format) / 1_000_000));
    }
    System.out.println(sizes + " | |");

    compare(
        "GROUP BY category",
        5,
        11,
        formats,
        format ->
            time(
                "SELECT category, count(*), max(amount) FROM "
                    + format.table
                    + " GROUP BY category"));
    compare("Aggregate every column", 3, 11, formats, format -> time(aggregateOfAll(format)));

    // Half of the keys are spread over the table, and half are new. Each turn takes other ones.
    List<Format> mergeable = formats.stream().filter(format -> format != Format.PARQUET).toList();
    Map<Format, Integer> turns = new LinkedHashMap<>();
    compare(
        "MERGE 100,000 rows by key",
        1,
        3,
        mergeable,
        format -> merge(format, turns.merge(format, 1, Integer::sum)));
    compare(
        "Aggregate every column after those",
        1,
        5,
        mergeable,
        format -> time(aggregateOfAll(format)));
  }

  private record Timed(double seconds, List<String> answer) {}

  private void compare(
      String name, int warmUps, int turns, List<Format> contenders, Function<Format, Timed> work) {
    Map<Format, List<Double>> seconds = new LinkedHashMap<>();
    for (int turn = -warmUps; turn < turns; turn++) {
      List<List<String>> answers = new ArrayList<>();
      for (Format format : contenders) {
        Timed timed = work.apply(format);
        answers.add(timed.answer());
        if (turn >= 0) {
          seconds.computeIfAbsent(format, absent -> new ArrayList<>()).add(timed.seconds());
        }
      }
      if (answers.stream().distinct().count() > 1) {
        throw new IllegalStateException("The formats disagree on: " + name);
      }
    }
    Map<Format, Double> medians = new LinkedHashMap<>();
    seconds.forEach(
        (format, all) -> medians.put(format, all.stream().sorted().toList().get(all.size() / 2)));
    double fastestPeer =
        contenders.stream()
            .filter(format -> format != Format.BENOSTREAM)
            .mapToDouble(format -> medians.getOrDefault(format, Double.NaN))
            .min()
            .orElse(Double.NaN);
    System.out.printf(
        Locale.ROOT,
        "| %s%s | %.2fx |%n",
        name,
        formats.stream()
            .map(
                format ->
                    medians.containsKey(format)
                        ? String.format(Locale.ROOT, " | %.2f s", medians.get(format))
                        : " |")
            .collect(joining()),
        fastestPeer / medians.getOrDefault(Format.BENOSTREAM, Double.NaN));
  }

  private Timed create(Format format, String query) {
    spark.sql("DROP TABLE IF EXISTS " + format.table);
    double seconds =
        time("CREATE TABLE " + format.table + " " + format.definition + " AS " + query).seconds();
    return new Timed(seconds, time("SELECT count(*) FROM " + format.table).answer());
  }

  private Timed merge(Format format, int turn) {
    long half = MERGED_ROWS / 2;
    String ids =
        "IF(id < %d, id * %d + %d, %d + id)"
            .formatted(half, ROWS / half, turn, ROWS + turn * MERGED_ROWS);
    spark
        .sql(keyedRows(ids, turn, MERGED_ROWS, 2))
        .localCheckpoint()
        .createOrReplaceTempView("changes");
    double seconds =
        time("MERGE INTO "
                + format.table
                + " t USING changes s ON t.key = s.key WHEN MATCHED THEN UPDATE SET * WHEN NOT"
                + " MATCHED THEN INSERT *")
            .seconds();
    return new Timed(
        seconds, time("SELECT count(*), sum(hash(amount)) FROM " + format.table).answer());
  }

  private static String aggregateOfAll(Format format) {
    return "SELECT sum(id), sum(octet_length(key)), sum(octet_length(category)),"
        + " sum(unix_seconds(created)), max(amount + 1), sum(octet_length(text)) FROM "
        + format.table;
  }

  private static String keyedRows(String id, int version, long rows, int tasks) {
    String words =
        IntStream.range(0, 8)
            .mapToObj(i -> "concat('w', pmod(hash(id, " + i + "), 20000))")
            .collect(joining(", "));
    return "SELECT id, md5(string(id)) AS key, concat('category-', pmod(hash(id), 1000)) AS"
        + " category, timestamp_seconds(1700000000 + id) AS created, pmod(xxhash64(id, "
        + version
        + "), 10000000) / 100D AS amount, concat_ws(' ', "
        + words
        + ") AS text"
        + " FROM (SELECT "
        + id
        + " AS id FROM range(0, "
        + rows
        + ", 1, "
        + tasks
        + "))";
  }

  private Timed time(String statement) {
    long start = System.nanoTime();
    List<Row> rows = spark.sql(statement).collectAsList();
    return new Timed(
        (System.nanoTime() - start) / 1e9, rows.stream().map(Row::toString).sorted().toList());
  }

  private long bytesOf(Format format) throws IOException {
    String file =
        format == Format.PARQUET || format == Format.DELTA ? "input_file_name()" : "_file";
    long bytes = 0;
    for (Row row : spark.sql("SELECT DISTINCT " + file + " FROM " + format.table).collectAsList()) {
      bytes += Files.size(Path.of(row.getString(0).replaceFirst("^file:/*", "/")));
    }
    return bytes;
  }
}
