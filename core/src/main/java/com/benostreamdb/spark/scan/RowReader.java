package com.benostreamdb.spark.scan;

import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.connector.metric.CustomTaskMetric;
import org.apache.spark.sql.connector.read.PartitionReader;

/** Hands batches to Spark row by row, for types that a {@link BorrowedVector} cannot hold. */
final class RowReader implements PartitionReader<InternalRow> {
  private final ColumnarReader batches;
  private int rows;
  private int row = -1;

  RowReader(ColumnarReader batches) {
    this.batches = batches;
  }

  @Override
  public boolean next() {
    if (++row >= rows) {
      row = 0;
      rows = batches.next() ? batches.get().numRows() : 0;
    }
    return row < rows;
  }

  @Override
  public InternalRow get() {
    return batches.get().getRow(row);
  }

  @Override
  public CustomTaskMetric[] currentMetricsValues() {
    return batches.currentMetricsValues();
  }

  @Override
  public void close() {
    batches.close();
  }
}
