package com.benostreamdb.spark.jni;

import com.benostreamdb.spark.api.FileWriter;
import com.benostreamdb.spark.api.WriteRequest;
import com.benostreamdb.spark.api.WrittenFile;
import org.apache.arrow.vector.VectorSchemaRoot;

/** An open native Parquet writer. */
final class NativeFileWriter implements FileWriter {
  private final VectorSchemaRoot batch;
  private final long handle;
  private boolean closed;

  NativeFileWriter(String path, WriteRequest request) {
    // Empty vectors hold no memory, so nothing leaks if opening fails.
    batch = VectorSchemaRoot.create(ArrowLayout.of(request.columns()), ArrowMemory.ROOT);
    handle = NativeCalls.openWriter(Wire.encode(path), Wire.encode(request));
  }

  @Override
  public VectorSchemaRoot batch() {
    return batch;
  }

  @Override
  public long write() {
    try (ArrowExport loan =
        new ArrowExport(batch, ArrowMemory.ROOT, NativeCalls.loanReleaseCallback())) {
      return NativeCalls.writeBatch(handle, loan.address());
    }
  }

  @Override
  public WrittenFile finish() {
    return Wire.decode(NativeCalls.finishWriter(handle), WrittenFile.class);
  }

  @Override
  public void close() {
    if (!closed) {
      closed = true;
      try (batch) {
        NativeCalls.closeWriter(handle);
      }
    }
  }
}
