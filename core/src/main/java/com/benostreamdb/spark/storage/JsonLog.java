package com.benostreamdb.spark.storage;

import com.benostreamdb.spark.api.Storage;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.json.JsonMapper;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.UnaryOperator;
import org.apache.iceberg.exceptions.CommitFailedException;

/** A value kept whole, as JSON, in each version of a {@link VersionedLog}. */
public final class JsonLog<T> {
  private static final int WHOLE_VERSIONS = 32;
  private static final int ATTEMPTS = 200;
  private static final JsonMapper JSON = new JsonMapper();

  /** {@code commit} is random, so that two writers of one state still write different bytes. */
  private record Envelope(int format, String commit, Object state) {}

  private final VersionedLog<T> log;
  private final String folder;
  private final T empty;
  private final int format;

  public JsonLog(Storage storage, String folder, Class<T> type, T empty) {
    this(storage, folder, type, empty, 1);
  }

  /** It writes the given format, and reads that and the earlier ones. */
  public JsonLog(Storage storage, String folder, Class<T> type, T empty, int format) {
    this.log =
        new VersionedLog<>(storage, folder, ".json", (path, text) -> parse(text, type, format));
    this.folder = folder;
    this.empty = empty;
    this.format = format;
  }

  public T read() {
    return log.latest().map(VersionedLog.Version::value).orElse(empty);
  }

  /** Commits a change and returns the new state. The change runs again after each conflict. */
  public T update(UnaryOperator<T> change) {
    for (int attempt = 1; attempt <= ATTEMPTS; attempt++) {
      Optional<VersionedLog.Version<T>> base = log.latest();
      T before = base.map(VersionedLog.Version::value).orElse(empty);
      T after = change.apply(before);
      if (after.equals(before)) {
        return before;
      }
      long number = base.map(VersionedLog.Version::number).orElse(0L) + 1;
      if (log.append(
          number,
          JSON.valueToTree(new Envelope(format, UUID.randomUUID().toString(), after)).toString())) {
        if (number > WHOLE_VERSIONS) {
          log.shrink(number - WHOLE_VERSIONS);
        }
        return after;
      }
      java.util.concurrent.locks.LockSupport.parkNanos(
          ThreadLocalRandom.current().nextLong(attempt * 1_000_000L));
    }
    throw new CommitFailedException(
        "Other writers kept changing %s. Run the statement again", folder);
  }

  private static <T> T parse(String text, Class<T> type, int latestFormat) {
    try {
      JsonNode envelope = JSON.readTree(text);
      int format = envelope.required("format").asInt();
      if (format > latestFormat) {
        throw new UnsupportedOperationException(
            "it has format " + format + ", which needs a newer BenoStream");
      }
      return JSON.treeToValue(envelope.required("state"), type);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
