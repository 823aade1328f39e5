package com.benostreamdb.spark.storage;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.benostreamdb.spark.api.EngineException;
import com.benostreamdb.spark.api.Storage;
import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import java.util.function.Predicate;
import org.apache.commons.lang3.math.NumberUtils;
import org.apache.iceberg.exceptions.CommitStateUnknownException;
import org.apache.spark.sql.catalyst.QueryPlanningTracker;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A folder of numbered versions, where a commit is one put-if-absent of the next number. A name is
 * never freed, or a stalled writer could take it again; an old version may shrink to a stub.
 */
public final class VersionedLog<T> {
  public record Version<T>(long number, Storage.FileStatus status, T value) {}

  /** A version that was the last while the folder had this {@link #changeMark}. */
  private record Seen<T>(Version<T> version, Optional<?> mark) {}

  static final int PUT_ATTEMPTS = 4;

  private static final Logger LOG = LoggerFactory.getLogger(VersionedLog.class);
  private static final String HINT = "/version-hint.text";
  private static final Optional<?> OUTDATED = Optional.of("no folder has this mark");
  private static final String STUB_START = "{\"superseded-sha256\":\"";
  private static final Cache<ScopedPath, Seen<?>> LAST_SEEN =
      Caffeine.newBuilder().maximumSize(1000).softValues().executor(Runnable::run).build();

  private final Storage storage;
  private final String folder;
  private final String suffix;
  private final BiFunction<String, String, T> parser;
  private final VersionNames names;
  private final LongConsumer publishHint;

  /** {@code parser} gets a version's path and text, and returns an immutable value. */
  public VersionedLog(
      Storage storage, String folder, String suffix, BiFunction<String, String, T> parser) {
    this(
        storage,
        folder,
        suffix,
        parser,
        number -> replace(storage, folder + HINT, Long.toString(number).getBytes(UTF_8)));
  }

  /** {@code publishHint} writes the version hint after a commit. */
  public VersionedLog(
      Storage storage,
      String folder,
      String suffix,
      BiFunction<String, String, T> parser,
      LongConsumer publishHint) {
    this.storage = storage;
    this.folder = folder;
    this.suffix = suffix;
    this.parser = parser;
    this.publishHint = publishHint;
    this.names = new VersionNames(storage, folder, suffix);
  }

  /** Grows with each commit that this process attempts, to any log. */
  public static long commitsOfThisProcess() {
    return CheckedLogs.commits();
  }

  /**
   * For a query that names a table. It checks at once the logs that the last such query checked in
   * turn. The first runs the {@code firstReads} at once instead.
   */
  public static void lookAhead(String warehouse, String table, List<Runnable> firstReads) {
    CheckedLogs.lookAhead(warehouse, table, firstReads);
  }

  /**
   * Runs reads of a remote location at once, so that this thread's query finds their results
   * cached.
   */
  public static void readAhead(String location, List<Runnable> reads) {
    if (Store.of(location).isPresent() && QueryPlanningTracker.get().isDefined()) {
      CheckedLogs.together(reads);
    }
  }

  public Optional<Version<T>> latest() {
    return latest(found -> {});
  }

  /** {@code check} runs unless the folder is known to be as it was at the last check. */
  public Optional<Version<T>> latest(Consumer<Optional<Version<T>>> check) {
    if (Store.of(folder).isEmpty()) {
      return lookUp(check, /* isRemote= */ false);
    }
    Map<String, Optional<?>> checked = CheckedLogs.versions();
    @SuppressWarnings("unchecked") // A folder holds one kind of log.
    Optional<Version<T>> latest = (Optional<Version<T>>) checked.get(folder);
    CheckedLogs.noteUse(folder, this::ifUnchanged);
    if (latest == null) {
      latest = lookUp(check, /* isRemote= */ true);
      checked.put(folder, latest);
    }
    return latest;
  }

  /** The last version that was seen, if one request shows that it still is the last. */
  private Optional<?> ifUnchanged() {
    Seen<?> seen = LAST_SEEN.getIfPresent(ScopedPath.of(folder));
    return Optional.ofNullable(seen)
        .map(Seen::version)
        .filter(
            version ->
                names
                    .pageAround(version.number())
                    .filter(page -> names.endsWith(page, version.number(), version.status()))
                    .isPresent());
  }

  private Optional<Version<T>> lookUp(Consumer<Optional<Version<T>>> check, boolean isRemote) {
    @SuppressWarnings("unchecked") // As above.
    Seen<T> seen = (Seen<T>) LAST_SEEN.getIfPresent(ScopedPath.of(folder));
    Optional<List<Storage.NamedFile>> page =
        seen == null ? Optional.empty() : names.pageAround(seen.version.number());
    if (seen != null
        && page.isPresent()
        && names.endsWith(page.get(), seen.version.number(), seen.version.status())) {
      return Optional.of(seen.version);
    }
    Optional<Map<String, Storage.FileStatus>> listed =
        seen == null && isRemote ? names.listed() : Optional.empty();
    // Taken first, so that a commit during the search shows as a change next time.
    Optional<?> mark =
        listed.isPresent()
            ? Optional.ofNullable(listed.get().get(HINT.substring(1)))
            : changeMark();
    if (seen != null && page.isEmpty() && isUnchanged(seen, mark, isRemote)) {
      return Optional.of(seen.version);
    }
    Optional<Version<T>> latest =
        listed.isPresent() ? lastOf(listed.get()) : search(seen == null ? null : seen.version);
    check.accept(latest);
    latest.ifPresent(version -> LAST_SEEN.put(ScopedPath.of(folder), new Seen<>(version, mark)));
    return latest;
  }

  /** The hint is written after its version, so one that is ahead shows that commits are lost. */
  public void refuseIfLostAfter(Version<T> last) {
    long hinted = hint();
    if (hinted > last.number() && storage.status(path(hinted)).isEmpty()) {
      throw new EngineException(
          EngineException.Kind.CORRUPT,
          path(hinted)
              + " was committed, and is missing. Restore it from a backup. To go on from version "
              + last.number()
              + " without the later commits, delete "
              + folder
              + HINT);
    }
  }

  /** Zero if it is missing or no number. */
  private long hint() {
    try {
      return NumberUtils.toLong(new String(storage.read(folder + HINT), UTF_8).strip());
    } catch (EngineException e) {
      if (e.kind() != EngineException.Kind.NOT_FOUND) {
        throw e;
      }
      return 0;
    }
  }

  /** Each commit changes it, so it spares a listing where a page of names cannot be had. */
  private Optional<?> changeMark() {
    Optional<Long> modified = names.modifiedMillis();
    return modified.isPresent() ? modified : storage.status(folder + HINT);
  }

  private boolean isUnchanged(Seen<T> seen, Optional<?> mark, boolean isRemote) {
    return mark.equals(seen.mark)
        // The hint's status changes too if the folder is made again, which saves a request.
        && ((isRemote && mark.isPresent()) || isStored(seen.version))
        && storage.status(path(seen.version.number() + 1)).isEmpty();
  }

  /** The status tells a version from its namesake in a folder that was deleted and made again. */
  private boolean isStored(Version<T> version) {
    return storage.status(path(version.number())).equals(Optional.of(version.status()));
  }

  /** A listing has the statuses too, which spares a first query their requests. */
  private Optional<Version<T>> lastOf(Map<String, Storage.FileStatus> listed) {
    long number = names.highestIn(listed.keySet());
    Storage.FileStatus status = listed.get(Locations.lastName(path(number)));
    try {
      return status == null ? Optional.empty() : read(number, status);
    } catch (EngineException e) {
      if (e.kind() != EngineException.Kind.NOT_FOUND) {
        throw e;
      }
      return search(null);
    }
  }

  private Optional<Version<T>> search(@Nullable Version<T> seen) {
    if (seen != null && isStored(seen)) {
      long number = lastFrom(names.highestFrom(seen.number()));
      return number == seen.number() ? Optional.of(seen) : read(number);
    }
    long listed = names.highest();
    return listed == 0 ? Optional.empty() : read(lastFrom(listed));
  }

  /**
   * Commits a version, whose text no other writer can have produced.
   *
   * @return false if another writer has that number, or a higher one
   * @throws CommitStateUnknownException if it may or may not be committed
   */
  public boolean append(long number, String text) {
    CommitSafety.check(storage, folder);
    try {
      // The number of a missing version is free, and no reader would find what is put there.
      if (names.highestFrom(number - 1) >= number) {
        LAST_SEEN
            .asMap()
            .computeIfPresent(
                ScopedPath.of(folder), (key, seen) -> new Seen<>(seen.version, OUTDATED));
        return false;
      }
      if (!put(path(number), text.getBytes(UTF_8))) {
        return false;
      }
    } finally {
      CheckedLogs.forget();
    }
    bestEffort(() -> writeHint(number));
    return true;
  }

  /** Other readers trust the hint, and this one may have overwritten that of a later version. */
  private void writeHint(long committed) {
    long number = committed;
    long hinted;
    do {
      hinted = number;
      publishHint.accept(hinted);
      number = lastFrom(hinted);
    } while (number > hinted);
  }

  /** Replaces a superseded version with a stub by which its writer can still recognise it. */
  public void shrink(long number) {
    bestEffort(() -> replace(storage, path(number), stubOf(storage.read(path(number)))));
  }

  /**
   * Shrinks the versions below a number, down to the first that is a stub already. Those whose text
   * passes the test stay whole.
   */
  public void shrinkBelow(long number, Predicate<String> staysWhole) {
    bestEffort(
        () -> {
          for (long old : wholeBelow(number)) {
            byte[] content = storage.read(path(old));
            if (!staysWhole.test(new String(content, UTF_8))) {
              replace(storage, path(old), stubOf(content));
            }
          }
        });
  }

  /** Oldest first. */
  private Deque<Long> wholeBelow(long number) {
    long oldest = number;
    Deque<Long> whole = new ArrayDeque<>();
    // One missing number is the gap after a fence.
    for (long next = number - 1; next > 0 && next >= oldest - 2; next--) {
      Optional<Storage.FileStatus> file = storage.status(path(next));
      if (file.isPresent() && file.get().size() == stubOf(new byte[0]).length) {
        break;
      } else if (file.isPresent()) {
        whole.push(next);
        oldest = next;
      }
    }
    return whole;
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
    return storage.status(path(number)).flatMap(status -> read(number, status));
  }

  private Optional<Version<T>> read(long number, Storage.FileStatus status) {
    String text = new String(storage.read(path(number)), UTF_8);
    long newest = text.startsWith(STUB_START) ? lastFrom(number) : number;
    if (newest > number) {
      return read(newest);
    }
    try {
      return Optional.of(new Version<>(number, status, parser.apply(path(number), text)));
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

  String path(long number) {
    return folder + "/v" + number + suffix;
  }

  private static byte[] stubOf(byte[] content) {
    return (STUB_START + org.apache.commons.codec.digest.DigestUtils.sha256Hex(content) + "\"}")
        .getBytes(UTF_8);
  }

  /** Hadoop's local file system would check the new bytes against the checksum of the old ones. */
  public static void replace(Storage storage, String path, byte[] content) {
    if (Store.of(path).isEmpty()) {
      String name = Locations.lastName(path);
      storage.delete(path.substring(0, path.length() - name.length()) + "." + name + ".crc");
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
