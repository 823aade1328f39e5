package com.benostreamdb.spark.storage;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.benostreamdb.spark.api.EngineException;
import com.benostreamdb.spark.api.Storage;
import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import org.apache.iceberg.exceptions.CommitStateUnknownException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A folder of numbered versions, where a commit is one put-if-absent of the next number. A name is
 * never freed, or a stalled writer could take it again; an old version may shrink to a stub.
 */
public final class VersionedLog<T> {
  public record Version<T>(long number, Storage.FileStatus status, T value) {}

  static final int PUT_ATTEMPTS = 4;

  private static final int PAGE_NAMES = 32;
  private static final int MOST_PAGE_NAMES = 1000;
  private static final Logger LOG = LoggerFactory.getLogger(VersionedLog.class);
  private static final String HINT = "/version-hint.text";
  private static final String STUB_START = "{\"superseded-sha256\":\"";
  private static final Cache<String, Version<?>> LAST_SEEN =
      Caffeine.newBuilder().maximumSize(1000).softValues().executor(Runnable::run).build();

  private final Storage storage;
  private final String folder;
  private final String suffix;
  private final BiFunction<String, String, T> parser;

  /** {@code parser} gets a version's path and text, and returns an immutable value. */
  public VersionedLog(
      Storage storage, String folder, String suffix, BiFunction<String, String, T> parser) {
    this.storage = storage;
    this.folder = folder;
    this.suffix = suffix;
    this.parser = parser;
  }

  public Optional<Version<T>> latest() {
    return latest(found -> {});
  }

  /** {@code check} runs unless the version is known to have no successor under any suffix. */
  public Optional<Version<T>> latest(Consumer<Optional<Version<T>>> check) {
    if (Store.of(folder).isEmpty()) {
      return lookUp(check, /* isRemote= */ false);
    }
    Map<String, Optional<?>> checked = CheckedLogs.versions();
    @SuppressWarnings("unchecked") // A folder holds one kind of log.
    Optional<Version<T>> latest = (Optional<Version<T>>) checked.get(folder);
    if (latest == null) {
      latest = lookUp(check, /* isRemote= */ true);
      checked.put(folder, latest);
    }
    return latest;
  }

  private Optional<Version<T>> lookUp(Consumer<Optional<Version<T>>> check, boolean isRemote) {
    @SuppressWarnings("unchecked") // As above.
    Version<T> seen = (Version<T>) LAST_SEEN.getIfPresent(folder);
    if (seen != null && isRemote && isListedAsLast(seen)) {
      return Optional.of(seen);
    }
    Optional<Version<T>> latest = search(seen);
    check.accept(latest);
    latest.ifPresent(version -> LAST_SEEN.put(folder, version));
    return latest;
  }

  /** One page of names shows both that a version is still there, and that none follows it. */
  private boolean isListedAsLast(Version<T> version) {
    String own = "v" + version.number();
    String next = "v" + (version.number() + 1);
    // v100 sorts before v99, with most other versions between them.
    boolean wraps = next.length() > own.length();
    if (wraps && version.number() >= MOST_PAGE_NAMES) {
      return false;
    }
    int limit = wraps ? MOST_PAGE_NAMES : PAGE_NAMES;
    List<Storage.NamedFile> page =
        storage.page(folder, wraps ? next : own, limit).orElse(List.of());
    List<String> names = page.stream().map(Storage.NamedFile::name).toList();
    return page.contains(new Storage.NamedFile(own + suffix, version.status()))
        && names.equals(names.stream().sorted().toList())
        && names.stream().noneMatch(name -> name.startsWith(next + "."))
        && (names.size() < limit || names.get(limit - 1).compareTo(next + "/") > 0);
  }

  private Optional<Version<T>> search(@Nullable Version<T> seen) {
    // The status tells a version from its namesake in a folder that was deleted and made again.
    boolean stillThere =
        seen != null && storage.status(path(seen.number())).equals(Optional.of(seen.status()));
    long number = seen != null && stillThere ? seen.number() : hintedOrListed();
    if (number == 0) {
      return Optional.empty();
    }
    number = lastFrom(number);
    if (seen != null && stillThere && number == seen.number()) {
      return Optional.of(seen);
    }
    return read(number);
  }

  /**
   * Commits a version, whose text no other writer can have produced.
   *
   * @return false if another writer has that number
   * @throws CommitStateUnknownException if it may or may not be committed
   */
  public boolean append(long number, String text) {
    CommitSafety.check(storage, folder);
    try {
      if (!put(path(number), text.getBytes(UTF_8))) {
        return false;
      }
    } finally {
      CheckedLogs.forget();
    }
    bestEffort(() -> replace(folder + HINT, Long.toString(number).getBytes(UTF_8)));
    return true;
  }

  /** Replaces a superseded version with a stub by which its writer can still recognise it. */
  public void shrink(long number) {
    bestEffort(() -> replace(path(number), stubOf(storage.read(path(number)))));
  }

  /**
   * Shrinks the versions below a number, down to the first that is a stub already or is missing.
   */
  public void shrinkBelow(long number) {
    bestEffort(() -> shrinkWholeBelow(number));
  }

  private void shrinkWholeBelow(long number) {
    long oldest = number;
    while (storage
        .status(path(oldest - 1))
        .filter(file -> file.size() != stubOf(new byte[0]).length)
        .isPresent()) {
      oldest--;
    }
    LongStream.range(oldest, number).forEach(this::shrink);
  }

  /**
   * A put that was retried can collide with its own first attempt, so any failure is read back. If
   * nothing is there, the put may still land, and only putting again can settle that.
   */
  private boolean put(String path, byte[] content) {
    for (int attempt = 1; ; attempt++) {
      try {
        storage.putIfAbsent(path, content);
        return true;
      } catch (RuntimeException failure) {
        try {
          byte[] stored = storage.read(path);
          return Arrays.equals(stored, content) || Arrays.equals(stored, stubOf(content));
        } catch (RuntimeException unread) {
          if (attempt == PUT_ATTEMPTS) {
            failure.addSuppressed(unread);
            throw new CommitStateUnknownException(failure);
          }
        }
      }
    }
  }

  private Optional<Version<T>> read(long number) {
    Optional<Storage.FileStatus> status = storage.status(path(number));
    if (status.isEmpty()) {
      return Optional.empty();
    }
    String text = new String(storage.read(path(number)), UTF_8);
    long newest = text.startsWith(STUB_START) ? lastFrom(number) : number;
    if (newest > number) {
      return read(newest);
    }
    try {
      return Optional.of(new Version<>(number, status.get(), parser.apply(path(number), text)));
    } catch (RuntimeException e) {
      throw new EngineException(
          EngineException.Kind.CORRUPT,
          "Cannot read "
              + path(number)
              + ": "
              + e.getMessage()
              + ". If it is damaged, restore it from a backup",
          e);
    }
  }

  private long lastFrom(long known) {
    long number = known;
    while (storage.status(path(number + 1)).isPresent()) {
      number++;
    }
    return number;
  }

  private long hintedOrListed() {
    if (storage.status(folder + HINT).isPresent()) {
      String hint = new String(storage.read(folder + HINT), UTF_8).strip();
      if (hint.matches("\\d{1,18}") && storage.status(path(Long.parseLong(hint))).isPresent()) {
        return Long.parseLong(hint);
      }
    }
    Pattern version = Pattern.compile("v(\\d{1,18})" + Pattern.quote(suffix));
    return storage.list(folder).stream()
        .map(version::matcher)
        .filter(Matcher::matches)
        .mapToLong(name -> Long.parseLong(name.group(1)))
        .max()
        .orElse(0);
  }

  private String path(long number) {
    return folder + "/v" + number + suffix;
  }

  private static byte[] stubOf(byte[] content) {
    return (STUB_START + org.apache.commons.codec.digest.DigestUtils.sha256Hex(content) + "\"}")
        .getBytes(UTF_8);
  }

  /** Hadoop's local file system would check the new bytes against the checksum of the old ones. */
  private void replace(String path, byte[] content) {
    if (Store.of(folder).isEmpty()) {
      storage.delete(folder + "/." + Locations.lastName(path) + ".crc");
    }
    storage.replace(path, content);
  }

  private void bestEffort(Runnable afterCommit) {
    try {
      afterCommit.run();
    } catch (RuntimeException e) {
      LOG.warn("A commit to {} succeeded, but tidying up after it failed", folder, e);
    }
  }
}
