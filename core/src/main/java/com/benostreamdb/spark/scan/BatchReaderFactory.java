package com.benostreamdb.spark.scan;

import com.benostreamdb.spark.api.BatchReader;
import com.benostreamdb.spark.api.Column;
import com.benostreamdb.spark.api.Grouping;
import com.benostreamdb.spark.api.Ranking;
import com.benostreamdb.spark.api.SearchRequest;
import com.benostreamdb.spark.api.Top;
import com.benostreamdb.spark.jni.NativeEngine;
import com.benostreamdb.spark.task.SparkTaskMonitor;
import java.util.List;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.connector.read.InputPartition;
import org.apache.spark.sql.connector.read.PartitionReader;
import org.apache.spark.sql.connector.read.PartitionReaderFactory;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;

/** Opens a task's native scan or search. */
public record BatchReaderFactory(
    List<Column> columns, @Nullable Grouping grouping, @Nullable Ranking ranking, @Nullable Top top)
    implements PartitionReaderFactory {
  @Override
  public boolean supportColumnarReads(InputPartition partition) {
    return columns.stream().allMatch(BorrowedVector::canHold);
  }

  @Override
  public PartitionReader<InternalRow> createReader(InputPartition partition) {
    return createRowReader((ScanPartition) partition);
  }

  RowReader createRowReader(ScanPartition task) {
    return RowReader.of(open(task), columns);
  }

  @Override
  public PartitionReader<ColumnarBatch> createColumnarReader(InputPartition partition) {
    return new ColumnarReader(open((ScanPartition) partition), BorrowedVector::of);
  }

  private BatchReader open(ScanPartition task) {
    return ranking == null || top == null
        ? NativeEngine.get().scan(task.scanOf(columns, grouping), SparkTaskMonitor.silent())
        : NativeEngine.get()
            .search(
                new SearchRequest(task.searchOf(columns, null), ranking, top),
                SparkTaskMonitor.silent());
  }
}
