import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.stream.Stream;

/** Hands figures to {@code benchmarks/run}, which gathers them from several processes. */
final class Figures {
  private Figures() {}

  /** Adds a row to the file that the environment variable names. */
  static void append(String variable, Object... cells) {
    String row = Stream.of(cells).map(String::valueOf).collect(joining("\t", "", "\n"));
    try {
      Files.writeString(Path.of(System.getenv(variable)), row, StandardOpenOption.APPEND);
    } catch (IOException cause) {
      throw new UncheckedIOException(cause);
    }
  }
}
