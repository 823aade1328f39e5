package com.benostreamdb.spark.rowlevel;

import com.benostreamdb.spark.iceberg.IcebergTable;
import com.benostreamdb.spark.iceberg.LiveFile;
import com.benostreamdb.spark.iceberg.WriteConflictException;
import com.benostreamdb.spark.iceberg.WriterBatch;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.exceptions.CleanableFailure;
import org.apache.iceberg.util.DeleteFileSet;
import org.roaringbitmap.longlong.Roaring64NavigableMap;

/**
 * Keeps the primary key unique through one commit. The new rows are checked among themselves, then
 * against the rows that stay, and again against the files of each writer that commits first.
 */
final class KeyGuard {
  /** Stops a commit whose base has rows, or a key, that no check has seen. */
  private static final class UncheckedBaseException extends RuntimeException
      implements CleanableFailure {
    private static final long serialVersionUID = 1;

    private UncheckedBaseException() {
      super("Other writers keep adding rows whose keys have to be checked");
    }
  }

  private final IcebergTable table;
  private final List<LiveFile> incoming;
  private final Removal removal;
  private final Set<Integer> upsertedIds;
  private final Map<String, LiveFile> checkedFiles = new HashMap<>();
  private Set<Integer> checkedIds = Set.of();
  private IcebergTable base;

  /**
   * @param table the snapshot that {@code removal} refers to
   * @param upserted a key by which the statement replaces rows, and which it has checked itself
   */
  KeyGuard(
      IcebergTable table, List<DataFile> added, Removal removal, Optional<PrimaryKey> upserted) {
    this.table = table;
    this.incoming = LiveFile.uncommitted(added);
    this.removal = removal;
    this.upsertedIds = upserted.map(PrimaryKey::ids).orElse(Set.of());
    this.base = table.asOf(table.metadata());
  }

  /**
   * The attempt has to show its argument each version of the table that it is about to commit on.
   * Every further round follows another writer's commit, so time limits the rounds, and no count.
   */
  void commit(Consumer<Consumer<IcebergTable>> attempt) {
    long deadline =
        System.currentTimeMillis()
            + table
                .metadata()
                .propertyAsLong(
                    TableProperties.COMMIT_TOTAL_RETRY_TIME_MS,
                    TableProperties.COMMIT_TOTAL_RETRY_TIME_MS_DEFAULT);
    while (true) {
      keyOf(base).ifPresent(this::check);
      try {
        attempt.accept(this::requireChecked);
        return;
      } catch (UncheckedBaseException overtaken) {
        if (System.currentTimeMillis() > deadline) {
          throw new WriteConflictException(table.location(), overtaken);
        }
      }
    }
  }

  private void requireChecked(IcebergTable latest) {
    Optional<PrimaryKey> key = keyOf(latest);
    if (key.isPresent()
        && (!key.get().ids().equals(checkedIds) || !uncheckedIn(latest, key.get()).isEmpty())) {
      base = latest;
      throw new UncheckedBaseException();
    }
  }

  private Optional<PrimaryKey> keyOf(IcebergTable version) {
    return incoming.isEmpty()
        ? Optional.empty()
        : PrimaryKey.enforcedIn(version).filter(key -> !key.ids().equals(upsertedIds));
  }

  private void check(PrimaryKey key) {
    WriterBatch batch = table.batch();
    if (batch != null) {
      // A repeated batch would clash with its own first attempt.
      batch.checkIsNew(base.metadata());
    }
    if (!key.ids().equals(checkedIds)) {
      key.check(base, incoming);
      checkedIds = key.ids();
      checkedFiles.clear();
    }
    List<LiveFile> stored = uncheckedIn(base, key);
    Map<Integer, Roaring64NavigableMap> sameKeys =
        key.rowsWithKeysOf(base, stored, incoming).byFile();
    Map<String, Roaring64NavigableMap> removedRows = new HashMap<>();
    List<LiveFile> read = table.files();
    removal
        .positions()
        .byFile()
        .forEach((number, rows) -> removedRows.put(read.get(number).data().location(), rows));
    for (LiveFile file : stored) {
      Roaring64NavigableMap clashes = sameKeys.get(file.number());
      if (clashes != null) {
        clashes.andNot(
            removedRows.getOrDefault(file.data().location(), new Roaring64NavigableMap()));
        if (!clashes.isEmpty()) {
          throw key.takenBy(base, file, clashes.select(0));
        }
      }
      checkedFiles.put(file.data().location(), file);
    }
  }

  private List<LiveFile> uncheckedIn(IcebergTable version, PrimaryKey key) {
    Set<String> dropped = new HashSet<>();
    removal.wholeFiles().forEach(file -> dropped.add(file.data().location()));
    return KeyRange.mayOverlap(version, key, incoming).keptOf(version.files()).stream()
        .filter(file -> !dropped.contains(file.data().location()) && !isChecked(file))
        .toList();
  }

  /** A rollback can bring deleted rows back. */
  private boolean isChecked(LiveFile file) {
    LiveFile checked = checkedFiles.get(file.data().location());
    return checked != null && DeleteFileSet.of(file.deletes()).containsAll(checked.deletes());
  }
}
