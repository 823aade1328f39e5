package com.benostreamdb.spark.hyperspace

import org.apache.spark.sql.SparkSession

/** What importing this package adds to a session. */
final class HyperspaceSession(spark: SparkSession) {
  def enableHyperspace(): SparkSession = Hyperspace.enable(spark)

  def disableHyperspace(): SparkSession = Hyperspace.disable(spark)

  def isHyperspaceEnabled(): Boolean = Hyperspace.isEnabled(spark)
}
