import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/**
 * Writes, scans and merges the keyed table beside Parquet, Iceberg and Delta. The contenders take
 * turns, and have to agree on every answer.
 */
public final class TableBenchmark {
  private static final long MERGED_ROWS = 100_000;

  /** The peers mark deleted rows as we do, which is their fastest way to merge. */
  private enum Format {
    BENOSTREAM("benostream.default.keyed", "USING benostream"),
    PARQUET("spark_catalog.default.keyed_parquet", "USING parquet"),
    ICEBERG(
        "ice.db.keyed",
        "USING iceberg TBLPROPERTIES ('format-version' = '3', 'write.merge.mode' ="
            + " 'merge-on-read')"),
    ICEBERG_2(
        "ice.db.keyed_2",
        "USING iceberg TBLPROPERTIES ('format-version' = '2', 'write.merge.mode' ="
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

  private TableBenchmark(SparkSession spark, Format... formats) {
    this.spark = spark;
    this.formats = List.of(formats);
  }

  /** The argument is {@code tables}, or else {@code scans} or {@code merges}, which write once. */
  public static void main(String[] arguments) throws IOException {
    try (SparkSession spark = KeyedTable.sessionWithPeers()) {
      Format third = arguments[0].equals("merges") ? Format.ICEBERG_2 : Format.PARQUET;
      new TableBenchmark(spark, Format.BENOSTREAM, third, Format.ICEBERG, Format.DELTA)
          .run(arguments[0]);
    }
  }

  private void run(String part) throws IOException {
    System.out.println(
        "| Spark "
            + spark.version()
            + formats.stream().map(format -> " | " + format).collect(joining())
            + " | Fastest peer / ours |");
    System.out.println("|---".repeat(formats.size() + 2) + "|");
    if (part.equals("tables")) {
      writes();
    } else {
      formats.forEach(
          format -> create(format, KeyedTable.rows("id", 0, KeyedTable.ROWS, KeyedTable.FILES)));
    }
    if (part.equals("merges")) {
      merges();
    } else {
      scans();
    }
  }

  private void writes() throws IOException {

    spark
        .sql(KeyedTable.rows("id", 0, KeyedTable.ROWS, KeyedTable.FILES))
        .localCheckpoint()
        .createOrReplaceTempView("held");
    formats.forEach(format -> create(format, "SELECT * FROM held WHERE id % 10 = 0"));
    compare("Write rows held in memory", 0, 3, format -> create(format, "SELECT * FROM held"));
    // Otherwise the collector would keep marking those rows while the scans run.
    new JavaSparkContext(spark.sparkContext())
        .getPersistentRDDs()
        .values()
        .forEach(held -> held.unpersist(true));
    compare(
        "Generate and write",
        0,
        1,
        format -> create(format, KeyedTable.rows("id", 0, KeyedTable.ROWS, KeyedTable.FILES)));
    StringBuilder sizes = new StringBuilder("| Size");
    for (Format format : formats) {
      sizes.append(String.format(Locale.ROOT, " | %,d MB", bytesOf(format) / 1_000_000));
    }
    System.out.println(sizes + " | |");
  }

  private void scans() {

    compare(
        "GROUP BY category",
        5,
        11,
        format ->
            time(
                "SELECT category, count(*), max(amount) FROM "
                    + format.table
                    + " GROUP BY category"));
    compare("Aggregate every column", 3, 11, format -> time(aggregateOfAll(format)));
  }

  private void merges() {
    Map<Format, Integer> turns = new LinkedHashMap<>();
    compare(
        "MERGE 100,000 rows by key",
        1,
        3,
        format -> merge(format, turns.merge(format, 1, Integer::sum)));
    compare("Aggregate every column after those", 1, 5, format -> time(aggregateOfAll(format)));
  }

  private void compare(String name, int warmUps, int turns, Function<Format, Race.Timed> work) {
    Map<Format, Double> medians = Race.medians(name, warmUps, turns, formats, work);
    double fastestPeer =
        formats.stream()
            .filter(format -> format != Format.BENOSTREAM)
            .mapToDouble(format -> medians.getOrDefault(format, Double.NaN))
            .min()
            .orElse(Double.NaN);
    System.out.printf(
        Locale.ROOT,
        "| %s%s | %.2fx |%n",
        name,
        formats.stream()
            .map(format -> String.format(Locale.ROOT, " | %.2f s", medians.get(format)))
            .collect(joining()),
        fastestPeer / medians.getOrDefault(Format.BENOSTREAM, Double.NaN));
  }

  private Race.Timed create(Format format, String query) {
    spark.sql("DROP TABLE IF EXISTS " + format.table);
    double seconds =
        time("CREATE TABLE " + format.table + " " + format.definition + " AS " + query).seconds();
    return new Race.Timed(seconds, time("SELECT count(*) FROM " + format.table).answer());
  }

  private Race.Timed merge(Format format, int turn) {
    double seconds = KeyedTable.merge(spark, format.table, MERGED_ROWS, turn).seconds();
    return new Race.Timed(
        seconds, time("SELECT count(*), sum(hash(amount)) FROM " + format.table).answer());
  }

  private static String aggregateOfAll(Format format) {
    return "SELECT sum(id), sum(octet_length(key)), sum(octet_length(category)),"
        + " sum(unix_seconds(created)), max(amount + 1), sum(octet_length(text)) FROM "
        + format.table;
  }

  private Race.Timed time(String statement) {
    return Race.sql(spark, statement);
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
