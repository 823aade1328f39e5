package com.benostreamdb.spark.functions;

import com.benostreamdb.spark.api.Metric;

/**
 * Distances between vectors. The engine's kernels add in the same order, so both give the same
 * bits, and a pushed search ranks rows exactly as Spark would.
 */
public final class Distances {
  private static final int LANES = 8;

  private Distances() {}

  /** Smaller is nearer, and NaN marks an unusable vector. */
  public static double between(Metric metric, double[] a, double[] b) {
    return switch (metric) {
      case COSINE -> cosine(a, b);
      case L2 -> l2(a, b);
      case DOT -> 0.0 - dot(a, b);
    };
  }

  static double dot(double[] a, double[] b) {
    checkDimensions(a, b);
    double[] sums = new double[LANES];
    for (int i = 0; i < a.length; i++) {
      sums[i % LANES] += a[i] * b[i];
    }
    return total(sums);
  }

  private static double l2(double[] a, double[] b) {
    checkDimensions(a, b);
    double[] sums = new double[LANES];
    for (int i = 0; i < a.length; i++) {
      double difference = a[i] - b[i];
      sums[i % LANES] += difference * difference;
    }
    return Math.sqrt(total(sums));
  }

  private static double cosine(double[] a, double[] b) {
    double dot = dot(a, b);
    double squaredA = dot(a, a);
    double squaredB = dot(b, b);
    double product = squaredA * squaredB;
    // One root makes a vector's distance to itself zero; two survive an overflow or underflow.
    double norms =
        product >= Double.MIN_NORMAL && Double.isFinite(product)
            ? Math.sqrt(product)
            : Math.sqrt(squaredA) * Math.sqrt(squaredB);
    return norms == 0 ? Double.NaN : Math.min(2, Math.max(0, 1 - dot / norms));
  }

  private static double total(double[] s) {
    return ((s[0] + s[4]) + (s[2] + s[6])) + ((s[1] + s[5]) + (s[3] + s[7]));
  }

  private static void checkDimensions(double[] a, double[] b) {
    if (a.length != b.length) {
      throw new IllegalArgumentException(
          "Cannot compare a vector of dimension "
              + a.length
              + " with one of dimension "
              + b.length
              + ". Give both the same length");
    }
  }
}
