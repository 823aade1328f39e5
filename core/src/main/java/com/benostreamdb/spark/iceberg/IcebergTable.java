package com.benostreamdb.spark.iceberg;

import static java.util.Objects.requireNonNull;

import com.benostreamdb.spark.api.FileSlice;
import com.benostreamdb.spark.api.Storage;
import com.benostreamdb.spark.config.TableSettings;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.Transaction;
import org.apache.iceberg.Transactions;
import org.apache.iceberg.exceptions.ValidationException;

/** A table as of one version of its metadata. */
public record IcebergTable(Storage storage, String location, TableMetadata metadata) {
  public static Optional<IcebergTable> load(Storage storage, String location) {
    return LogTableOperations.latestAt(storage, location)
        .map(latest -> new IcebergTable(storage, location, latest.value()));
  }

  /** Starts a table that exists once the transaction commits. */
  public static Transaction startCreate(
      Storage storage, String location, Schema schema, Map<String, String> properties) {
    TableMetadata metadata =
        TableMetadata.newTableMetadata(
            schema, PartitionSpec.unpartitioned(), location, TableSettings.forNewTable(properties));
    return Transactions.createTableTransaction(
        location, new LogTableOperations(storage, location, null, base -> {}), metadata);
  }

  /** The table as a transaction has it so far. */
  public static IcebergTable pending(Storage storage, Transaction transaction) {
    TableMetadata metadata = ((HasTableOperations) transaction.table()).operations().current();
    return new IcebergTable(storage, metadata.location(), metadata);
  }

  /** Starts a replacement of the columns and rows, which keeps the history. */
  public Transaction startReplace(Schema schema, Map<String, String> properties) {
    TableSettings.validate(properties);
    TableMetadata replacement =
        metadata.buildReplacement(
            schema, PartitionSpec.unpartitioned(), SortOrder.unsorted(), location, properties);
    return Transactions.replaceTableTransaction(location, operations(base -> {}), replacement);
  }

  /** Iceberg's interface for changes, which commit only while the columns are these. */
  public Table forUpdate() {
    return new BaseTable(operations(this::checkSameColumns), location);
  }

  /** The latest version, which has to have these columns. */
  public IcebergTable refresh() {
    TableMetadata latest = requireNonNull(operations(base -> {}).refresh());
    checkSameColumns(latest);
    return new IcebergTable(storage, location, latest);
  }

  public String uuid() {
    if (metadata.uuid() == null) {
      throw new UnsupportedOperationException(
          "The table at "
              + location
              + " has no UUID. Commit to it once with a current Iceberg writer");
    }
    return metadata.uuid();
  }

  public Optional<Long> snapshotId() {
    return Optional.ofNullable(metadata.currentSnapshot()).map(Snapshot::snapshotId);
  }

  public Schema schema() {
    return metadata.schema();
  }

  public Map<String, String> properties() {
    return metadata.properties();
  }

  public List<DataFile> dataFiles() {
    return DataFileLists.of(this);
  }

  public static FileSlice rowsOf(DataFile file) {
    return new FileSlice(file.location(), file.fileSizeInBytes(), 0, file.recordCount());
  }

  private LogTableOperations operations(Consumer<TableMetadata> baseCheck) {
    return new LogTableOperations(storage, location, metadata, baseCheck);
  }

  private void checkSameColumns(TableMetadata latest) {
    ValidationException.check(
        latest.schema().sameSchema(schema()),
        "The columns of the table at %s changed after it was loaded. Load it again",
        location);
  }
}
