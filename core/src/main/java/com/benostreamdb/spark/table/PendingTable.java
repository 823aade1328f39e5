package com.benostreamdb.spark.table;

import com.benostreamdb.spark.api.Storage;
import com.benostreamdb.spark.iceberg.IcebergTable;
import com.benostreamdb.spark.types.SparkTypes;
import com.benostreamdb.spark.write.TableWriteBuilder;
import com.benostreamdb.spark.write.WriteTarget;
import java.util.List;
import java.util.Set;
import org.apache.iceberg.Transaction;
import org.apache.iceberg.exceptions.CleanableFailure;
import org.apache.spark.sql.connector.catalog.StagedTable;
import org.apache.spark.sql.connector.catalog.SupportsWrite;
import org.apache.spark.sql.connector.catalog.TableCapability;
import org.apache.spark.sql.connector.write.LogicalWriteInfo;
import org.apache.spark.sql.connector.write.WriteBuilder;
import org.apache.spark.sql.types.StructType;

/** A table that is being created or replaced. Nothing of it is visible before the commit. */
public final class PendingTable implements StagedTable, SupportsWrite {
  /** What the catalog does around the table's own commit. */
  public interface Outcome {
    Outcome NOTHING = new Outcome() {};

    default void committed(IcebergTable table) {}

    /** The table is known not to be committed, and its data files are gone. */
    default void abandoned() {}
  }

  private final String name;
  private final Storage storage;
  private final Transaction transaction;
  private final Outcome outcome;
  private boolean mayBeCommitted;

  public PendingTable(String name, Storage storage, Transaction transaction, Outcome outcome) {
    this.name = name;
    this.storage = storage;
    this.transaction = transaction;
    this.outcome = outcome;
  }

  @Override
  public String name() {
    return name;
  }

  @Override
  public StructType schema() {
    return SparkTypes.schemaOf(soFar().schema());
  }

  @Override
  public Set<TableCapability> capabilities() {
    return Set.of(TableCapability.BATCH_WRITE, TableCapability.TRUNCATE);
  }

  @Override
  public WriteBuilder newWriteBuilder(LogicalWriteInfo info) {
    return new TableWriteBuilder(
        new WriteTarget(soFar(), transaction.table(), List.of(), dimensions -> {}), info.options());
  }

  @Override
  public void commitStagedChanges() {
    IcebergTable table = soFar();
    // Listed now, because a failed commit deletes the manifests.
    table.dataFiles();
    mayBeCommitted = true;
    try {
      transaction.commitTransaction();
    } catch (RuntimeException e) {
      mayBeCommitted = !(e instanceof CleanableFailure);
      throw e;
    }
    outcome.committed(table);
  }

  @Override
  public void abortStagedChanges() {
    if (!mayBeCommitted) {
      soFar().dataFiles().forEach(file -> storage.delete(file.location()));
      outcome.abandoned();
    }
  }

  private IcebergTable soFar() {
    return IcebergTable.pending(storage, transaction);
  }
}
