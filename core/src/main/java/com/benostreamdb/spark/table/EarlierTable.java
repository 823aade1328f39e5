package com.benostreamdb.spark.table;

import com.benostreamdb.spark.iceberg.IcebergTable;
import com.benostreamdb.spark.scan.ScannedTable;
import com.benostreamdb.spark.scan.TableScanBuilder;
import com.benostreamdb.spark.types.SparkTypes;
import java.util.Set;
import org.apache.spark.sql.connector.catalog.MetadataColumn;
import org.apache.spark.sql.connector.catalog.SupportsMetadataColumns;
import org.apache.spark.sql.connector.catalog.TableCapability;
import org.apache.spark.sql.connector.read.ScanBuilder;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import org.jspecify.annotations.Nullable;

/** A table as of a snapshot that a query has named. It can only be read. */
public record EarlierTable(String name, IcebergTable table)
    implements ScannedTable, SupportsMetadataColumns {
  @Override
  public IcebergTable iceberg() {
    return table;
  }

  @Override
  public StructType schema() {
    return SparkTypes.schemaOf(table.schema());
  }

  @Override
  public MetadataColumn[] metadataColumns() {
    return HiddenColumn.of(table);
  }

  @Override
  public Set<TableCapability> capabilities() {
    return Set.of(TableCapability.BATCH_READ);
  }

  @Override
  public ScanBuilder newScanBuilder(CaseInsensitiveStringMap options) {
    return new TableScanBuilder(table, options, /* takesRuntimeFilters= */ true, filter -> {});
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof EarlierTable that
        && table.uuid().equals(that.table.uuid())
        && table.snapshotId().equals(that.table.snapshotId())
        && table.schema().sameSchema(that.table.schema());
  }

  @Override
  public int hashCode() {
    return table.snapshotId().hashCode();
  }

  @Override
  public String toString() {
    return name;
  }
}
