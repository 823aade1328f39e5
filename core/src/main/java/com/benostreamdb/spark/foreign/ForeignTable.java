package com.benostreamdb.spark.foreign;

import com.benostreamdb.spark.iceberg.IcebergTable;
import com.benostreamdb.spark.scan.ScannedTable;
import com.benostreamdb.spark.scan.TableScanBuilder;
import java.util.Set;
import org.apache.spark.sql.connector.catalog.TableCapability;
import org.apache.spark.sql.connector.read.ScanBuilder;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import org.jspecify.annotations.Nullable;

/** A foreign table in the place of its own relation, whose columns it keeps. */
public record ForeignTable(String name, IcebergTable iceberg, StructType schema)
    implements ScannedTable {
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
    return other instanceof ForeignTable that && iceberg.uuid().equals(that.iceberg.uuid());
  }

  @Override
  public int hashCode() {
    return iceberg.uuid().hashCode();
  }

  @Override
  public String toString() {
    return name;
  }
}
