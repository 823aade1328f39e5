import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Locale;

/** Adds rows to the table that {@code benchmarks/run} prints last. */
final class Goals {
  private Goals() {}

  static void atLeast(double goal, String work, double ratio) {
    add(work, "at least", goal, ratio, ratio >= goal);
  }

  static void atMost(double goal, String work, double ratio) {
    add(work, "at most", goal, ratio, ratio <= goal);
  }

  private static void add(String work, String side, double goal, double ratio, boolean isMet) {
    String row =
        String.format(
            Locale.ROOT,
            "| %s | %s %.2fx | %.2fx | %s |%n",
            work,
            side,
            goal,
            ratio,
            isMet ? "yes" : "no");
    try {
      Files.writeString(Path.of(System.getenv("GOALS")), row, StandardOpenOption.APPEND);
    } catch (IOException cause) {
      throw new UncheckedIOException(cause);
    }
  }
}
