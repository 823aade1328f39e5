package com.benostreamdb.spark

import scala.language.implicitConversions

import org.apache.spark.sql.SparkSession

package object hyperspace {
  implicit def hyperspaceSession(spark: SparkSession): HyperspaceSession =
    new HyperspaceSession(spark)
}
