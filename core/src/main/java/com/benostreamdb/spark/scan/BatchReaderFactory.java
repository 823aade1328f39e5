package com.benostreamdb.spark.scan;

import com.benostreamdb.spark.api.Column;
import com.benostreamdb.spark.api.Predicate;
import com.benostreamdb.spark.api.ScanRequest;
import com.benostreamdb.spark.api.SearchRequest;
import com.benostreamdb.spark.api.VectorQuery;
import com.benostreamdb.spark.jni.NativeEngine;
import com.benostreamdb.spark.task.SparkTaskMonitor;
import java.util.List;
import org.apache.spark.SparkEnv;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.connector.read.InputPartition;
import org.apache.spark.sql.connector.read.PartitionReader;
import org.apache.spark.sql.connector.read.PartitionReaderFactory;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;

/** Opens a task's native scan or search. */
record BatchReaderFactory(
    List<Column> columns, @Nullable Predicate filter, @Nullable VectorQuery query, long cacheBytes)
    implements PartitionReaderFactory {
  @Override
  public boolean supportColumnarReads(InputPartition partition) {
    return true;
  }

  @Override
  public PartitionReader<InternalRow> createReader(InputPartition partition) {
    throw new UnsupportedOperationException("BenoStream reads only columnar batches");
  }

  @Override
  public PartitionReader<ColumnarBatch> createColumnarReader(InputPartition partition) {
    ScanPartition task = (ScanPartition) partition;
    ScanRequest scan = new ScanRequest(task.slices(), columns, filter);
    if (query == null) {
      return new ColumnarReader(NativeEngine.get().scan(scan, SparkTaskMonitor.silent()));
    }
    String localDisk = SparkEnv.get().blockManager().diskBlockManager().localDirs()[0].getPath();
    SearchRequest.SegmentCache cache = new SearchRequest.SegmentCache(localDisk, cacheBytes);
    return new ColumnarReader(
        NativeEngine.get()
            .search(
                new SearchRequest(scan, query, task.segments(), cache), SparkTaskMonitor.silent()));
  }
}
