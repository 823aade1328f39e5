package com.benostreamdb.spark.api;

import java.io.Serializable;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** An immutable vector that compares by value. */
public final class QueryVector implements Serializable {
  private static final long serialVersionUID = 1;

  private final double[] elements;

  public QueryVector(double[] elements) {
    this.elements = elements.clone();
  }

  public int dimension() {
    return elements.length;
  }

  public double[] toArray() {
    return elements.clone();
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof QueryVector vector && Arrays.equals(elements, vector.elements);
  }

  @Override
  public int hashCode() {
    return Arrays.hashCode(elements);
  }
}
