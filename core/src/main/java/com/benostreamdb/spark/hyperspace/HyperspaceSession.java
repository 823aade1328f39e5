package com.benostreamdb.spark.hyperspace;

import org.apache.spark.sql.SparkSession;

/**
 * What importing this package adds to a session in Scala. It is Java, so that callers may leave out
 * the parentheses without a warning.
 */
public final class HyperspaceSession {
  private final SparkSession spark;

  public HyperspaceSession(SparkSession spark) {
    this.spark = spark;
  }

  public SparkSession enableHyperspace() {
    HyperspaceIndexes.enable(spark);
    return spark;
  }

  public SparkSession disableHyperspace() {
    HyperspaceIndexes.disable(spark);
    return spark;
  }

  public boolean isHyperspaceEnabled() {
    return HyperspaceIndexes.isEnabled(spark);
  }
}
