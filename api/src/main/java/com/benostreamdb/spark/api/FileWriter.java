package com.benostreamdb.spark.api;

import org.apache.arrow.vector.VectorSchemaRoot;

/** One Parquet file being written. Closing it before {@link #finish} leaves no file. */
public interface FileWriter extends AutoCloseable {
  /**
   * Appends a batch of the file's columns, which may then be refilled, and returns the size so far.
   */
  long write(VectorSchemaRoot batch);

  WrittenFile finish();

  @Override
  void close();
}
