package com.benostreamdb.spark.api;

import java.io.Serializable;

/**
 * The {@code k} rows nearest to a vector.
 *
 * @param ef the width of a graph search
 * @param keepTies also return every row as near as the k-th
 */
public record VectorQuery(
    FieldRef field, Metric metric, QueryVector vector, int k, int ef, boolean keepTies)
    implements Serializable {}
