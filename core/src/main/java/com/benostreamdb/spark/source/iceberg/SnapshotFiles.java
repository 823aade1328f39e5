package com.benostreamdb.spark.source.iceberg;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.benostreamdb.spark.source.LiveFile;
import com.benostreamdb.spark.storage.ScopedPath;
import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.CharacterCodingException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableScan;
import org.apache.iceberg.exceptions.ValidationException;
import org.apache.iceberg.io.CloseableIterable;

/**
 * All files of the snapshots that have few, cached because reading manifests costs more than a
 * search.
 */
final class SnapshotFiles {
  /** A snapshot whose files would take more is a {@link LargeSnapshot}. */
  static final int MAX_BYTES = 16 << 20;

  /** A list that is larger than expected is kept too, until the heap runs short. */
  private static final Cache<String, List<LiveFile>> BY_SNAPSHOT =
      Caffeine.newBuilder()
          .maximumWeight(2L * MAX_BYTES)
          .<String, List<LiveFile>>weigher(
              (snapshot, files) ->
                  (int)
                      Math.min(
                          MAX_BYTES, 1000 + files.stream().mapToLong(SnapshotFiles::bytesOf).sum()))
          .softValues()
          .executor(Runnable::run)
          .build();

  /** The manifest lists that each session has read. */
  private static final Cache<ScopedPath, Boolean> READABLE =
      Caffeine.newBuilder().maximumSize(10_000).executor(Runnable::run).build();

  /** Manifests are read in parallel, so their order varies. Stream offsets depend on this one. */
  static final Comparator<DataFile> ORDER =
      Comparator.comparing(
              DataFile::dataSequenceNumber, Comparator.nullsFirst(Comparator.naturalOrder()))
          .thenComparing(DataFile::location);

  private SnapshotFiles() {}

  static List<LiveFile> of(IcebergSnapshot table) {
    Snapshot snapshot = table.snapshot();
    if (snapshot == null) {
      return List.of();
    }
    long id = snapshot.snapshotId();
    ScopedPath list =
        ScopedPath.of(requireNonNullElse(snapshot.manifestListLocation(), table.location()));
    List<LiveFile> files = BY_SNAPSHOT.getIfPresent(key(table, id));
    if (files == null) {
      Optional<List<LiveFile>> before = cachedParent(table);
      files =
          BY_SNAPSHOT.get(
              key(table, id),
              key ->
                  before
                      .flatMap(parent -> CommitFiles.of(table).appliedTo(parent))
                      .orElseGet(() -> read(table, id)));
    } else if (!list.isShared()
        && snapshot.manifestListLocation() != null
        && READABLE.getIfPresent(list) == null) {
      // Another session has filled the cache, so this one has to show that it could have.
      table.storage().read(list.path());
    }
    if (!list.isShared()) {
      READABLE.put(list, true);
    }
    return files;
  }

  static boolean isCached(IcebergSnapshot table) {
    return table
        .snapshotId()
        .map(id -> BY_SNAPSHOT.getIfPresent(key(table, id)) != null)
        .orElse(true);
  }

  /** The key also holds what decides the types of partition values. */
  private static String key(IcebergSnapshot table, long id) {
    return table.uuid()
        + "/"
        + id
        + "/"
        + (table.hasLatestPartitionTypes() ? table.metadata().currentSchemaId() : "own");
  }

  /** The parent's files, if they are cached and this snapshot would list them alike. */
  private static Optional<List<LiveFile>> cachedParent(IcebergSnapshot table) {
    Snapshot snapshot = requireNonNull(table.snapshot());
    return Optional.ofNullable(snapshot.parentId())
        .filter(id -> snapshot.sequenceNumber() > 0 && table.hasLatestPartitionTypes())
        .map(id -> table.metadata().snapshot(id))
        // The first commit of format 3 gives the older files their row ids.
        .filter(parent -> (parent.firstRowId() == null) == (snapshot.firstRowId() == null))
        .map(parent -> BY_SNAPSHOT.getIfPresent(key(table, parent.snapshotId())));
  }

  private static List<LiveFile> read(IcebergSnapshot table, long snapshotId) {
    List<LiveFile> planned = new ArrayList<>(plan(table, snapshotId));
    planned.removeIf(file -> file.data().recordCount() == 0);
    planned.sort(Comparator.comparing(LiveFile::data, ORDER));
    List<LiveFile> files = new ArrayList<>();
    for (LiveFile file : planned) {
      checkReadable(table, file.data());
      file.deletes().forEach(deletes -> checkReadable(table, deletes));
      files.add(new LiveFile(files.size(), file.data(), null, file.deletes()));
    }
    return List.copyOf(files);
  }

  private static List<LiveFile> plan(IcebergSnapshot table, long snapshotId) {
    TableScan scan = table.forManifests().newScan().includeColumnStats();
    if (!table.isCurrent()) {
      scan = scan.useSnapshot(snapshotId);
    }
    List<LiveFile> files = new ArrayList<>();
    try (CloseableIterable<FileScanTask> planned = scan.planFiles()) {
      planned.forEach(
          task -> files.add(new LiveFile(0, task.file(), null, List.copyOf(task.deletes()))));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } catch (RuntimeException e) {
      if (ExceptionUtils.getThrowableList(e).stream()
          .noneMatch(SnapshotFiles::isFromMatchingDeletes)) {
        throw e;
      }
      return listWithoutIceberg(scan.table(), scan.snapshot());
    }
    return files;
  }

  private static List<LiveFile> listWithoutIceberg(Table table, Snapshot snapshot) {
    Manifests reader = new Manifests(table);
    DeleteMatcher deletes = new DeleteMatcher(table);
    snapshot
        .deleteManifests(table.io())
        .forEach(manifest -> reader.deleteFiles(manifest, file -> true).forEach(deletes::add));
    return snapshot.dataManifests(table.io()).stream()
        .flatMap(
            manifest ->
                reader
                    .dataFiles(
                        manifest, Manifests.Statistics.ALL, /* caches= */ false, file -> true)
                    .stream())
        .map(data -> new LiveFile(0, data, null, deletes.of(data)))
        .toList();
  }

  /**
   * The key of an equality delete has a bound that was cut inside a character, or a delete that
   * names its data file was written without the value of a dropped partition column.
   */
  private static boolean isFromMatchingDeletes(Throwable failure) {
    return failure instanceof CharacterCodingException
        || (failure instanceof ValidationException
            && String.valueOf(failure.getMessage()).startsWith("Mismatched partition tuples"));
  }

  static void checkReadable(IcebergSnapshot table, ContentFile<?> file) {
    boolean encrypted = file.keyMetadata() != null && file.keyMetadata().hasRemaining();
    if (encrypted || (file.format() != FileFormat.PARQUET && file.format() != FileFormat.PUFFIN)) {
      throw new UnsupportedOperationException(
          "The table at "
              + table.location()
              + " has "
              + (encrypted ? "encrypted" : file.format())
              + " files, which BenoStream cannot read. Rewrite them as plain Parquet with Iceberg's"
              + " rewrite_data_files");
    }
  }

  private static long bytesOf(LiveFile file) {
    return Manifests.bytesOf(file.data())
        + (long) Manifests.BYTES_PER_FILE * file.ownDeletes().size();
  }
}
