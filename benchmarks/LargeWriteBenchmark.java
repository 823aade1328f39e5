import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/**
 * Writes ten times the heap in bytes that do not compress, and reports the process's peak memory.
 */
public final class LargeWriteBenchmark {
  private static final int ROW_BYTES = 1024;

  /** The cipher adds 28 bytes. */
  private static final String NOISE =
      "aes_encrypt(string(id) || space(996 - length(string(id))), space(16))";

  private LargeWriteBenchmark() {}

  public static void main(String[] arguments) throws IOException {
    long heap = Runtime.getRuntime().maxMemory();
    long rows = 10 * heap / ROW_BYTES;
    try (SparkSession spark = SparkSession.builder().getOrCreate()) {

      System.out.printf(
          Locale.ROOT,
          "| Heap of %,d MB | Written | Files | Time | Peak resident memory"
              + " |%n|---|---|---|---|---|%n",
          heap / 1_000_000);
      for (Map.Entry<String, String> table :
          new TreeMap<>(Map.of("One partition", "", "A thousand partitions", "PARTITIONED BY (p)"))
              .descendingMap()
              .entrySet()) {
        long start = System.nanoTime();
        spark.sql(
            "CREATE TABLE benostream.default.t "
                + table.getValue()
                + " AS SELECT id, id % 1000 AS p, "
                + NOISE
                + " AS bytes FROM range(0, "
                + rows
                + ", 1, 2)");
        double seconds = (System.nanoTime() - start) / 1e9;
        Row files =
            spark
                .sql("SELECT sum(file_size_in_bytes), count(*) FROM benostream.default.t.files")
                .head();
        if (spark.sql("SELECT sum(length(bytes)) FROM benostream.default.t").head().getLong(0)
            != rows * ROW_BYTES) {
          throw new IllegalStateException("Rows are missing from: " + table.getKey());
        }
        System.out.printf(
            Locale.ROOT,
            "| %s | %,d MB | %,d | %.0f s | %,d MB |%n",
            table.getKey(),
            files.getLong(0) / 1_000_000,
            files.getLong(1),
            seconds,
            peakResidentBytes() / 1_000_000);
        spark.sql("DROP TABLE benostream.default.t");
      }
    }
  }

  /** Linux only. */
  private static long peakResidentBytes() throws IOException {
    return Files.readAllLines(Path.of("/proc/self/status")).stream()
        .filter(line -> line.startsWith("VmHWM:"))
        .mapToLong(line -> 1024 * Long.parseLong(line.replaceAll("\\D", "")))
        .sum();
  }
}
