package com.benostreamdb.spark.hyperspace

/** An index's name, the columns that it is bucketed and sorted by, and the others that it holds. */
case class IndexConfig(
    indexName: String,
    indexedColumns: Seq[String],
    includedColumns: Seq[String] = Seq()) {

  def this(
      indexName: String,
      indexedColumns: java.util.List[String],
      includedColumns: java.util.List[String]) =
    this(
      indexName,
      indexedColumns.toArray(Array.empty[String]).toList,
      includedColumns.toArray(Array.empty[String]).toList)
}

object IndexConfig {
  def builder(): Builder = new Builder

  final class Builder {
    private var config = IndexConfig("", Seq())

    def indexName(indexName: String): Builder = set(config.copy(indexName = indexName))

    @scala.annotation.varargs
    def indexBy(indexedColumn: String, indexedColumns: String*): Builder =
      set(config.copy(indexedColumns = indexedColumn +: indexedColumns))

    @scala.annotation.varargs
    def include(includedColumn: String, includedColumns: String*): Builder =
      set(config.copy(includedColumns = includedColumn +: includedColumns))

    def create(): IndexConfig = config

    private def set(changed: IndexConfig): Builder = {
      config = changed
      this
    }
  }
}
