package com.benostreamdb.spark.rowlevel;

import com.benostreamdb.spark.api.Predicate;
import com.benostreamdb.spark.iceberg.Commits;
import com.benostreamdb.spark.iceberg.IcebergTable;
import com.benostreamdb.spark.iceberg.LiveFile;
import com.benostreamdb.spark.scan.QueryReads;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.DataFile;

/**
 * Commits the statements whose rows to remove follow from a filter, the partitions or the keys.
 *
 * @param read what the statement's query read of the table. Without it, a commit that loses to
 *     another writer is worked out again on that writer's snapshot
 */
public record RowChanges(IcebergTable table, Optional<QueryReads.Read> read) {
  /** Spark turns a MERGE that only inserts into an append, which therefore has to be validated. */
  public void append(List<DataFile> added) {
    if (read.isPresent()) {
      Removal.ofFiles(List.of()).commit(read.get(), added);
    } else if (!added.isEmpty()) {
      AppendFiles append = table.newAppend();
      added.forEach(append::appendFile);
      append.commit();
    }
  }

  public void replaceMatches(Predicate filter, List<DataFile> added) {
    replace(filter, snapshot -> Removal.ofMatches(snapshot, snapshot.files(), filter), added);
  }

  public void replacePartitions(List<DataFile> added) {
    replace(Predicate.Constant.TRUE, new WrittenPartitions(table, added)::rowsIn, added);
  }

  public void upsert(PrimaryKey key, List<DataFile> added) {
    if (!added.isEmpty()) {
      List<LiveFile> incoming = LiveFile.uncommitted(added);
      key.check(table, incoming);
      replace(
          Predicate.Constant.TRUE,
          snapshot -> Removal.ofRows(key.rowsReplacedBy(snapshot, incoming)),
          added);
    }
  }

  private void replace(
      Predicate examined, Function<IcebergTable, Removal> removal, List<DataFile> added) {
    Consumer<QueryReads.Read> attempt = basis -> removal.apply(basis.table()).commit(basis, added);
    read.ifPresentOrElse(
        basis -> attempt.accept(basis.and(examined)),
        () ->
            Commits.retrying(() -> attempt.accept(new QueryReads.Read(table.refresh(), examined))));
  }
}
