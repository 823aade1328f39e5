package com.benostreamdb.spark.jni;

import com.benostreamdb.spark.api.BatchReader;
import com.benostreamdb.spark.api.Column;
import com.benostreamdb.spark.api.ScanMetrics;
import com.benostreamdb.spark.api.TaskMonitor;
import java.util.List;
import java.util.function.LongSupplier;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VectorSchemaRoot;

/** An open native scan. Under a Python UDF, one thread reads it and another closes it. */
final class NativeBatchReader implements BatchReader {
  private final VectorSchemaRoot batch;
  private final TaskMonitor monitor;
  private final long handle;

  private int rowCount;
  private boolean closed;

  NativeBatchReader(List<Column> columns, TaskMonitor monitor, LongSupplier open) {
    this.monitor = monitor;
    // Empty vectors hold no memory, so nothing leaks if opening fails.
    batch = NativeEngine.get().newBatch(columns);
    handle = open.getAsLong();
  }

  @Override
  public synchronized boolean next() {
    batch.clear();
    ArrowBuf array = ArrowMemory.ROOT.buffer(ArrowArrayStruct.BYTES);
    boolean filled = false;
    try {
      filled = NativeCalls.nextBatch(handle, monitor, array.memoryAddress());
    } finally {
      if (!filled) {
        array.close();
      }
    }
    rowCount =
        filled
            ? ArrowImport.load(
                array.memoryAddress(), vectors(), ArrowMemory.ROOT, () -> release(array))
            : 0;

    return filled;
  }

  private static void release(ArrowBuf array) {
    try (array) {
      NativeCalls.releaseArray(array.memoryAddress());
    }
  }

  @Override
  public int rowCount() {
    return rowCount;
  }

  @Override
  public List<FieldVector> vectors() {
    return batch.getFieldVectors();
  }

  @Override
  public ScanMetrics metrics() {
    return Wire.decode(NativeCalls.scanMetrics(handle), ScanMetrics.class);
  }

  @Override
  public synchronized void close() {
    if (!closed) {
      closed = true;
      try (batch) {
        NativeCalls.closeScan(handle);
      }
    }
  }
}
