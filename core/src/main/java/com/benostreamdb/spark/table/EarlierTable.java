package com.benostreamdb.spark.table;

import com.benostreamdb.spark.iceberg.IcebergTable;
import com.benostreamdb.spark.scan.ScannedTable;
import com.benostreamdb.spark.scan.TableScanBuilder;
import com.benostreamdb.spark.types.CharTypes;
import java.util.Set;
import org.apache.iceberg.Snapshot;
import org.apache.spark.sql.connector.catalog.MetadataColumn;
import org.apache.spark.sql.connector.catalog.SupportsMetadataColumns;
import org.apache.spark.sql.connector.catalog.TableCapability;
import org.apache.spark.sql.connector.read.ScanBuilder;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import org.jspecify.annotations.Nullable;

/** A table as of a snapshot that a query has named. It can only be read. */
public record EarlierTable(String name, IcebergTable iceberg)
    implements ScannedTable, SupportsMetadataColumns {
  @Override
  public StructType schema() {
    Snapshot snapshot = iceberg.snapshot();
    CharTypes types =
        snapshot == null
            ? CharTypes.of(iceberg.metadata())
            : CharTypes.asOf(iceberg.metadata(), snapshot);
    return types.annotate(iceberg.schema());
  }

  @Override
  public MetadataColumn[] metadataColumns() {
    return HiddenColumn.of(iceberg);
  }

  @Override
  public Set<TableCapability> capabilities() {
    return Set.of(TableCapability.BATCH_READ);
  }

  @Override
  public ScanBuilder newScanBuilder(CaseInsensitiveStringMap options) {
    return new TableScanBuilder(iceberg, options, /* takesRuntimeFilters= */ true, filter -> {});
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof EarlierTable that
        && iceberg.uuid().equals(that.iceberg.uuid())
        && iceberg.snapshotId().equals(that.iceberg.snapshotId())
        && iceberg.schema().sameSchema(that.iceberg.schema());
  }

  @Override
  public int hashCode() {
    return iceberg.snapshotId().hashCode();
  }

  @Override
  public String toString() {
    return name;
  }
}
