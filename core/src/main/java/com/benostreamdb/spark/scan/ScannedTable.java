package com.benostreamdb.spark.scan;

import com.benostreamdb.spark.iceberg.IcebergTable;
import org.apache.spark.sql.connector.catalog.SupportsRead;

/** A table whose scans are ours, and so take {@link ScanHints}. */
public interface ScannedTable extends SupportsRead {
  IcebergTable iceberg();
}
