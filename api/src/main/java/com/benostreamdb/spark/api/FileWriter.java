package com.benostreamdb.spark.api;

import org.apache.arrow.vector.VectorSchemaRoot;

/** One Parquet file being written. Closing it before {@link #finish} leaves no file. */
public interface FileWriter extends AutoCloseable {
  /** The vectors to fill before each {@link #write}. */
  VectorSchemaRoot batch();

  /** Appends the batch, which may then be refilled, and returns the file's size so far. */
  long write();

  WrittenFile finish();

  @Override
  void close();
}
