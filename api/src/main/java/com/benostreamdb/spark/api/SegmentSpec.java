package com.benostreamdb.spark.api;

import java.io.Serializable;

/** The kind of a segment, with its settings. */
public sealed interface SegmentSpec extends Serializable {
  record Hnsw(FieldRef field, Metric metric, int dimension, int m, int efConstruction)
      implements SegmentSpec {
    public static final int MAX_DIMENSION = 16_384;
  }
}
