package com.benostreamdb.spark.source;

import com.benostreamdb.spark.api.FileSlice;
import com.benostreamdb.spark.api.Predicate;
import com.benostreamdb.spark.api.Storage;
import com.benostreamdb.spark.api.TableContext;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;

/**
 * A read-only view of a table: its columns, and its files with their deletes, at one moment.
 *
 * <p>Every call gives the same answer for as long as the view lives, whatever is committed
 * meanwhile. Columns go by Iceberg's field ids in every format. {@link #schema} has those to read,
 * which may be older than the table's latest.
 */
public interface TableSnapshot {
  /** Deleted rows count too. */
  record Totals(long files, long rows, long bytes) {
    public static Totals of(List<LiveFile> files) {
      long rows = 0;
      long bytes = 0;
      for (LiveFile file : files) {
        rows += file.data().recordCount();
        bytes += file.data().fileSizeInBytes();
      }
      return new Totals(files.size(), rows, bytes);
    }
  }

  record Rewritten(List<DataFile> before, List<DataFile> after) {}

  Storage storage();

  String location();

  /**
   * The same by whatever name the table is reached, and never that of a later table in its place.
   */
  String uuid();

  /** Where the table's index log and segments lie. */
  String indexFolder();

  Schema schema();

  /** Empty for a table without commits, and for plain files. */
  default Optional<Long> snapshotId() {
    return Optional.empty();
  }

  default Map<String, String> properties() {
    return Map.of();
  }

  /** In a fixed order. In a table of many files they have no column statistics. */
  List<LiveFile> files();

  /** At least the files in which some row passes the filter, in order and with their numbers. */
  default List<LiveFile> files(Predicate filter) {
    return files(filter, Set.of());
  }

  /** They keep the statistics of the filter's columns and of these fields, if the table has any. */
  default List<LiveFile> files(Predicate filter, Set<Integer> statistics) {
    return filter == Predicate.Constant.TRUE
        ? files()
        : FilePruner.mayMatch(this, filter).keptOf(files());
  }

  /** An early file and a late one, with all their statistics, to judge the others by. */
  default List<DataFile> sample() {
    List<LiveFile> files = files();
    return files.isEmpty()
        ? List.of()
        : List.of(files.get(0).data(), files.get(files.size() - 1).data());
  }

  /** The files of the last commits, if the table has too many to list for each write. */
  default Optional<List<LiveFile>> recentFiles() {
    return Optional.empty();
  }

  /** The table as its other branches and its tags have it. */
  default List<TableSnapshot> otherRefs() {
    return List.of();
  }

  /** Those of the files that compactions have written, and all that compactions have replaced. */
  default Rewritten rewrittenInto(List<LiveFile> files) {
    return new Rewritten(List.of(), List.of());
  }

  default Totals totals() {
    return Totals.of(files());
  }

  /** Deleted rows too. */
  default List<FileSlice> rows() {
    return files().stream().map(LiveFile::rows).toList();
  }

  /**
   * The latest rows under these columns. A foreign table stays as it was loaded.
   *
   * @throws ValidationException if the table was dropped, or can no longer give these columns
   */
  default TableSnapshot refresh() {
    return this;
  }

  /** As {@link #refresh}, but with whatever columns the table has now. */
  default TableSnapshot latest() {
    return this;
  }

  /** The partitioning of new files. */
  PartitionSpec spec();

  /** That of a file, by its id. */
  default PartitionSpec spec(int id) {
    return spec();
  }

  /** The columns to which the specs are bound. */
  default Schema latestSchema() {
    return schema();
  }

  /** Earlier columns too, by which deletes may still go. Newest first. */
  default List<Schema> schemaHistory() {
    return List.of(schema());
  }

  /** False if the files' partition values may have the types of earlier columns. */
  default boolean hasLatestPartitionTypes() {
    return true;
  }

  /** Gives ids to the fields of files that have none. */
  default List<TableContext.MappedField> nameMapping() {
    return List.of();
  }

  /** Whether the mapping also overrides the ids that files have. */
  default boolean matchesByName() {
    return false;
  }

  /** Whether rows can be deleted while their file stays. */
  default boolean canHaveDeletes() {
    return false;
  }

  default boolean hasRowLineage() {
    return false;
  }

  /**
   * Set if the table is another connector's, and so never changed: the folder of all that we keep
   * about it.
   */
  default Optional<String> foreignFolder() {
    return Optional.empty();
  }

  default boolean isForeign() {
    return foreignFolder().isPresent();
  }

  /** Why a top-level column cannot be read as the table's own reader would. */
  default Optional<String> obstacleTo(String column) {
    return Optional.empty();
  }

  /** Throws if no index may be built on the files. */
  default void checkIndexable() {}

  /** Whether the engine can read these top-level columns from the file. */
  default boolean canIndex(String file, List<String> columns) {
    return true;
  }

  /** Reads and caches what every query of it needs, unless that has been done. */
  default Optional<Runnable> pendingRead() {
    return Optional.empty();
  }
}
