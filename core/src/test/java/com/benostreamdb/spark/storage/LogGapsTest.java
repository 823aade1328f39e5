package com.benostreamdb.spark.storage;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.benostreamdb.spark.api.EngineException;
import com.benostreamdb.spark.api.Storage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A log that has lost versions, and whose hint is stale. */
class LogGapsTest {
  private static VersionedLog<String> log(Storage storage, String folder) {
    return new VersionedLog<>(storage, folder, ".json", (path, text) -> text);
  }

  private static long latest(Storage storage, String folder) {
    return log(storage, folder).latest().orElseThrow().number();
  }

  private static void lay(Storage storage, String folder, long number) {
    storage.replace(folder + "/v" + number + ".json", ("version " + number).getBytes(UTF_8));
  }

  private static void hint(Storage storage, String folder, long number) {
    storage.replace(folder + "/version-hint.text", Long.toString(number).getBytes(UTF_8));
  }

  @ParameterizedTest(name = "{0} is followed by {1}")
  @CsvSource({
    "1, 3",
    "8, 10",
    "9, 12",
    "19, 45",
    "90, 101",
    "998, 1000",
    "1200, 1203",
    "9999, 10001"
  })
  void remoteReaderFindsTheVersionsBeyondAGap(long known, long last) {
    for (boolean hasPages : List.of(true, false)) {
      Bucket bucket = new Bucket(hasPages);
      String warm = "mock://" + UUID.randomUUID() + "/log";
      String cold = warm + "-unseen";
      for (String folder : List.of(warm, cold)) {
        for (long number = 1; number <= known; number++) {
          lay(bucket, folder, number);
        }
        hint(bucket, folder, known);
      }
      assertThat(latest(bucket, warm)).isEqualTo(known);
      bucket.requests = 0;
      assertThat(latest(bucket, warm)).isEqualTo(known);
      assertThat(bucket.requests).isEqualTo(hasPages && known != 9999 ? 1 : 2);
      for (String folder : List.of(warm, cold)) {
        lay(bucket, folder, last);
        hint(bucket, folder, known);
        assertThat(latest(bucket, folder)).isEqualTo(last);
      }
    }
  }

  @Test
  void localReaderAndWriterFindTheVersionsBeyondAGap(@TempDir Path path) throws IOException {
    Storage storage = new FaultyStorage();
    String folder = path.toString();
    assertThat(log(storage, folder).append(1, "first")).isTrue();
    Files.setLastModifiedTime(path, FileTime.fromMillis(1000));
    assertThat(latest(storage, folder)).isOne();
    lay(storage, folder, 50);
    assertThat(latest(storage, folder)).isEqualTo(50);

    // Not even the folder's time tells of this one.
    FileTime before = Files.getLastModifiedTime(path);
    lay(storage, folder, 52);
    Files.setLastModifiedTime(path, before);
    assertThat(log(storage, folder).append(51, "lost")).isFalse();
    assertThat(latest(storage, folder)).isEqualTo(52);
  }

  @Test
  void slowWriterDoesNotLeaveItsOlderHint(@TempDir Path path) {
    FaultyStorage slow = new FaultyStorage();
    slow.beforeReplace = hint -> log(new FaultyStorage(), path.toString()).append(2, "rival");
    log(slow, path.toString()).append(1, "slow");
    assertThat(path.resolve("version-hint.text")).hasContent("2");
  }

  /** An object store in memory, which counts the requests that read. */
  private static final class Bucket implements Storage {
    private record Stored(String text, FileStatus status) {}

    private final NavigableMap<String, Stored> objects = new TreeMap<>();
    private final boolean hasPages;
    private int puts;
    int requests;

    Bucket(boolean hasPages) {
      this.hasPages = hasPages;
    }

    @Override
    public Optional<FileStatus> status(String path) {
      requests++;
      return Optional.ofNullable(objects.get(path)).map(Stored::status);
    }

    @Override
    public byte[] read(String path) {
      requests++;
      return Optional.ofNullable(objects.get(path))
          .orElseThrow(() -> new EngineException(EngineException.Kind.NOT_FOUND, path))
          .text()
          .getBytes(UTF_8);
    }

    @Override
    public void replace(String path, byte[] content) {
      objects.put(
          path,
          new Stored(new String(content, UTF_8), new FileStatus(content.length, "tag " + puts++)));
    }

    @Override
    public List<String> list(String folder) {
      requests++;
      return after(folder, "").keySet().stream().map(Locations::lastName).toList();
    }

    @Override
    public Optional<List<NamedFile>> page(String folder, String after, int limit) {
      if (!hasPages) {
        return Optional.empty();
      }
      requests++;
      return Optional.of(
          after(folder, after).entrySet().stream()
              .limit(limit)
              .map(file -> new NamedFile(Locations.lastName(file.getKey()), file.getValue().status))
              .toList());
    }

    private Map<String, Stored> after(String folder, String name) {
      return objects.subMap(folder + "/" + name, false, folder + "/~", false);
    }

    @Override
    public void putIfAbsent(String path, byte[] content) {
      throw new UnsupportedOperationException();
    }

    @Override
    public List<StoredFile> walk(String folder) {
      throw new UnsupportedOperationException();
    }

    @Override
    public void delete(String path) {
      throw new UnsupportedOperationException();
    }

    @Override
    public void deleteFolder(String folder) {
      throw new UnsupportedOperationException();
    }
  }
}
