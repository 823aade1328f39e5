package com.benostreamdb.spark.rowlevel;

import com.benostreamdb.spark.api.Predicate;
import com.benostreamdb.spark.iceberg.Commits;
import com.benostreamdb.spark.iceberg.IcebergTable;
import com.benostreamdb.spark.iceberg.LiveFile;
import com.benostreamdb.spark.scan.QueryReads;
import com.benostreamdb.spark.write.AuditWrites;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.DataFile;
import org.apache.spark.sql.connector.write.RowLevelOperation.Command;

/**
 * Commits the statements whose rows to remove follow from a filter, the partitions or the keys.
 *
 * @param read what the statement's query read of the table. Without it, a commit that loses to
 *     another writer is worked out again on that writer's snapshot
 */
public record RowChanges(IcebergTable table, Optional<QueryReads.Read> read) {
  /** Spark turns a MERGE that only inserts into an append, which therefore has to be validated. */
  public void append(List<DataFile> added) {
    Removal nothing = Removal.ofFiles(List.of());
    if (read.isPresent()) {
      nothing.commit(read.get(), added, Command.MERGE, Optional.empty());
    } else if (!added.isEmpty()) {
      // The files of the version that a long write began on may have expired.
      IcebergTable checked = PrimaryKey.enforcedIn(table).isPresent() ? table.refresh() : table;
      new KeyGuard(checked, added, nothing, Optional.empty())
          .commit(
              baseCheck -> {
                AppendFiles append = table.newAppend(baseCheck);
                added.forEach(append::appendFile);
                append.commit();
              });
    }
  }

  public void replaceMatches(Predicate filter, List<DataFile> added) {
    overwrite(filter, snapshot -> Removal.ofMatches(snapshot, snapshot.files(), filter), added);
  }

  public void replacePartitions(List<DataFile> added) {
    overwrite(Predicate.Constant.TRUE, new WrittenPartitions(table, added)::rowsIn, added);
  }

  public void upsert(PrimaryKey key, List<DataFile> added) {
    if (added.isEmpty()) {
      return;
    }
    List<LiveFile> incoming = LiveFile.uncommitted(added);
    key.check(table, incoming);
    attempt(
        Predicate.Constant.TRUE,
        basis -> {
          IcebergTable snapshot = basis.table();
          List<LiveFile> stored =
              KeyRange.mayOverlap(snapshot, key, incoming).keptOf(snapshot.files());
          Removal.ofRows(key.rowsWithKeysOf(snapshot, stored, incoming))
              .commit(basis, added, Command.MERGE, Optional.of(key));
        });
  }

  private void overwrite(
      Predicate examined, Function<IcebergTable, Removal> removal, List<DataFile> added) {
    attempt(
        examined,
        basis -> {
          AuditWrites.refuse(basis.table());
          removal.apply(basis.table()).commit(basis, added, Command.DELETE, Optional.empty());
        });
  }

  private void attempt(Predicate examined, Consumer<QueryReads.Read> change) {
    read.ifPresentOrElse(
        basis -> change.accept(basis.and(examined)),
        () ->
            Commits.retrying(() -> change.accept(new QueryReads.Read(table.refresh(), examined))));
  }
}
