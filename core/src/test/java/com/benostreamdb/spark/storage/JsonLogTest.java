package com.benostreamdb.spark.storage;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.benostreamdb.spark.api.Storage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class JsonLogTest {
  private final FaultyStorage storage = new FaultyStorage();

  @TempDir Path folder;

  private JsonLog<Integer> counter(Storage on) {
    return new JsonLog<>(on, folder.toString(), Integer.class, 0);
  }

  private void countFromElsewhere(int times) {
    IntStream.range(0, times).forEach(i -> counter(new FaultyStorage()).update(n -> n + 1));
  }

  private void onFirstPut(Consumer<Runnable> fault) {
    AtomicBoolean first = new AtomicBoolean(true);
    storage.onPut =
        (path, put) -> {
          if (first.getAndSet(false)) {
            fault.accept(put);
          } else {
            put.run();
          }
        };
  }

  @Test
  void racingWritersLoseNoUpdate() {
    Stream.generate(
            () ->
                CompletableFuture.runAsync(
                    () -> countFromElsewhere(15), task -> new Thread(task).start()))
        .limit(4)
        .toList()
        .forEach(CompletableFuture::join);
    assertThat(counter(storage).read()).isEqualTo(60);
  }

  @Test
  void stalledWriterCannotRetakeAShrunkVersion() {
    onFirstPut(
        put -> {
          countFromElsewhere(40);
          put.run();
        });
    assertThat(counter(storage).update(n -> n + 1)).isEqualTo(41);
    assertThat(folder.resolve("v1.json")).content().startsWith("{\"superseded");
  }

  @Test
  void writerRecognisesItsOwnVersionAfterItShrank() {
    onFirstPut(
        put -> {
          put.run();
          countFromElsewhere(40);
          throw FaultyStorage.timeout();
        });
    counter(storage).update(n -> n + 1);
    assertThat(counter(storage).read()).isEqualTo(41);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "1", "nonsense"})
  void staleOrDamagedHintIsPassedOver(String hint, @TempDir Path copy) throws IOException {
    countFromElsewhere(3);
    for (int version = 1; version <= 3; version++) {
      Files.copy(folder.resolve("v" + version + ".json"), copy.resolve("v" + version + ".json"));
    }
    Files.writeString(copy.resolve("version-hint.text"), hint);
    assertThat(new JsonLog<>(storage, copy.toString(), Integer.class, 0).read()).isEqualTo(3);
  }

  @Test
  void folderThatWasMadeAgainIsReadAgain() {
    counter(storage).update(n -> 7);
    assertThat(counter(storage).read()).isEqualTo(7);
    storage.deleteFolder(folder.toString());
    storage.replace(folder + "/v1.json", "{\"format\": 1, \"state\": 8}".getBytes(UTF_8));
    assertThat(counter(storage).read()).isEqualTo(8);
  }

  @Test
  void newerFormatIsRefused() {
    storage.replace(folder + "/v1.json", "{\"format\": 2}".getBytes(UTF_8));
    assertThatThrownBy(counter(storage)::read)
        .hasMessageContainingAll("v1.json", "newer BenoStream");
  }
}
