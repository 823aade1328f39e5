package com.benostreamdb.spark.maintenance;

import static java.util.stream.Collectors.toSet;

import com.benostreamdb.spark.api.FileSlice;
import com.benostreamdb.spark.api.Storage;
import com.benostreamdb.spark.config.SessionSettings;
import com.benostreamdb.spark.covering.HyperspaceStore;
import com.benostreamdb.spark.foreign.ForeignLog;
import com.benostreamdb.spark.iceberg.IcebergTable;
import com.benostreamdb.spark.index.Index;
import com.benostreamdb.spark.index.Indexes;
import com.benostreamdb.spark.index.StoredIndexes;
import com.benostreamdb.spark.storage.Locations;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Deletes at once all that indexes hold of the rows and columns that a table has lost. Each method
 * returns the number of deleted files.
 */
public final class IndexPurge {
  private IndexPurge() {}

  /** Earlier foreign tables of the name lose their indexes whole. */
  public static long ofTable(String name, IcebergTable table) {
    Indexes indexes = new Indexes(table);
    long deleted = indexes.purge();
    long cutoff = System.currentTimeMillis() - SessionSettings.ORPHAN_MIN_AGE.current();
    for (Storage.StoredFile file : indexes.unnamedFiles()) {
      if (file.modifiedMillis() <= cutoff) {
        table.storage().delete(file.path());
        deleted++;
      }
    }
    Optional<ForeignLog> own = ForeignLog.of(table);
    for (ForeignLog log : ForeignLog.all()) {
      if (!own.map(ForeignLog::folder).equals(Optional.of(log.folder()))
          && (log.isOf(name) || log.isOf(table.location()))) {
        deleted += log.delete();
      }
    }
    return deleted
        + (table.isForeign()
            ? ofHyperspace(table.location(), table.rows())
            : new Indexes(table, HyperspaceStore.ofSession().folder()).purge());
  }

  /** Empty if nothing is known of a table of that name. */
  public static Optional<Long> ofDroppedTable(String name) {
    return ForeignLog.all().stream()
        .filter(log -> log.isOf(name))
        .map(
            log ->
                log.locations().stream().mapToLong(place -> ofHyperspace(place, List.of())).sum()
                    + log.delete())
        .reduce(Long::sum);
  }

  /** Empty if no index holds anything of that folder. */
  public static Optional<Long> ofDeletedFolder(String location) {
    long deleted = ofHyperspace(location, List.of());
    for (ForeignLog log : ForeignLog.all()) {
      if (log.isOf(location) || log.hasIndexedFileIn(location)) {
        deleted += log.delete();
      }
    }
    return deleted == 0 ? Optional.empty() : Optional.of(deleted);
  }

  /** Such an index may read several folders, and keeps its segments of the others. */
  private static long ofHyperspace(String location, List<FileSlice> liveFiles) {
    Set<String> live = liveFiles.stream().map(IndexPurge::identityOf).collect(toSet());
    Predicate<FileSlice> isLost =
        file -> Locations.overlap(file.path(), location) && !live.contains(identityOf(file));
    StoredIndexes indexes = HyperspaceStore.ofSession().indexes();
    for (Index index : indexes.all()) {
      indexes.retire(index, isLost);
    }
    return indexes.freeSuperseded(0);
  }

  /** A covering index appends to a file's version how it read the file. */
  private static String identityOf(FileSlice file) {
    return String.join(
        " ",
        file.path(),
        Long.toString(file.fileSize()),
        Objects.toString(file.version(), "").replaceFirst("(?s)#.*", ""));
  }
}
