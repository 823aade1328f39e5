package com.benostreamdb.spark.api;

import java.util.List;
import org.apache.arrow.vector.FieldVector;

/** A stream of Arrow batches. */
public interface BatchReader extends AutoCloseable {
  /** Moves to the next batch and frees the previous one. Returns false at the end. */
  boolean next();

  int rowCount();

  /** One vector for each requested column. The same objects hold every batch. */
  List<FieldVector> vectors();

  ScanMetrics metrics();

  @Override
  void close();
}
