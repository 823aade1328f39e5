package com.benostreamdb.spark.api;

/** How vectors are compared. Smaller is nearer: the {@code DOT} distance is the negated product. */
public enum Metric {
  COSINE,
  L2,
  DOT
}
