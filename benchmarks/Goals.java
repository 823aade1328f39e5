import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;

/** Adds rows to the table that {@code benchmarks/run} prints last. */
final class Goals {
  private Goals() {}

  static void atLeast(double goal, String work, double ratio) {
    add(work, "least", goal, ratio);
  }

  static void atMost(double goal, String work, double ratio) {
    add(work, "most", goal, ratio);
  }

  private static void add(String work, String side, double goal, double ratio) {
    String row = work + "\t" + side + "\t" + goal + "\t" + ratio + "\n";
    try {
      Files.writeString(Path.of(System.getenv("GOALS")), row, StandardOpenOption.APPEND);
    } catch (IOException cause) {
      throw new UncheckedIOException(cause);
    }
  }
}
