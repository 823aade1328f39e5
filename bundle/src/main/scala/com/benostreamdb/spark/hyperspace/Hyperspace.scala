package com.benostreamdb.spark.hyperspace

import java.util.Arrays.asList

import org.apache.spark.sql.{DataFrame, SparkSession}

/** Creates and manages covering indexes, with the API of Microsoft's Hyperspace. */
class Hyperspace(spark: SparkSession) {
  private val operations = new HyperspaceIndexes(spark)

  def indexes: DataFrame = operations.list()

  def index(indexName: String): DataFrame = operations.describe(indexName)

  def createIndex(df: DataFrame, indexConfig: IndexConfig): Unit =
    operations.create(
      df,
      indexConfig.indexName,
      asList(indexConfig.indexedColumns: _*),
      asList(indexConfig.includedColumns: _*))

  def refreshIndex(indexName: String): Unit = refreshIndex(indexName, "full")

  def refreshIndex(indexName: String, mode: String): Unit = operations.refresh(indexName, mode)

  def optimizeIndex(indexName: String): Unit = optimizeIndex(indexName, "quick")

  def optimizeIndex(indexName: String, mode: String): Unit = operations.optimize(indexName, mode)

  def deleteIndex(indexName: String): Unit = operations.delete(indexName)

  def restoreIndex(indexName: String): Unit = operations.restore(indexName)

  def vacuumIndex(indexName: String): Unit = operations.vacuum(indexName)

  def cancel(indexName: String): Unit = operations.cancel(indexName)

  def explain(df: DataFrame, verbose: Boolean = false)(implicit
      redirectFunc: String => Unit = print): Unit =
    redirectFunc(operations.explain(df, verbose))

  def whyNot(df: DataFrame, indexName: String = "", extended: Boolean = false)(implicit
      redirectFunc: String => Unit = print): Unit =
    redirectFunc(operations.whyNot(df, indexName, extended))

  // These are for Java, which sees them. To Scala they would be ambiguous overloads.
  private[hyperspace] def explain(df: DataFrame, verbose: Boolean): Unit =
    print(operations.explain(df, verbose))

  private[hyperspace] def whyNot(df: DataFrame): Unit = print(operations.whyNot(df, "", false))
}

object Hyperspace {
  def apply(): Hyperspace = new Hyperspace(SparkSession.active)

  def enable(spark: SparkSession): SparkSession = {
    HyperspaceIndexes.enable(spark)
    spark
  }

  def disable(spark: SparkSession): SparkSession = {
    HyperspaceIndexes.disable(spark)
    spark
  }

  def isEnabled(spark: SparkSession): Boolean = HyperspaceIndexes.isEnabled(spark)
}
