package com.benostreamdb.spark.api;

import java.io.Serializable;

/** Stored positions of a data file's deleted rows. */
public sealed interface PositionDeletes extends Serializable {
  /** A blob of a Puffin file. */
  record DeletionVector(String path, long fileSize, long offset, long length, long cardinality)
      implements PositionDeletes {}

  record PositionFile(FileSlice file) implements PositionDeletes {}
}
