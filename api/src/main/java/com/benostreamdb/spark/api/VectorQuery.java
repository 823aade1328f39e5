package com.benostreamdb.spark.api;

import java.io.Serializable;

/**
 * The {@code k} rows nearest to a vector.
 *
 * @param ef the width of a graph search
 * @param keepTies also return every row as near as the k-th
 * @param sorted return the nearest row first, which takes memory for all k rows
 */
public record VectorQuery(
    FieldRef field,
    Metric metric,
    QueryVector vector,
    int k,
    int ef,
    boolean keepTies,
    boolean sorted)
    implements Serializable {
  public VectorQuery nearestFirst() {
    return new VectorQuery(field, metric, vector, k, ef, keepTies, true);
  }
}
