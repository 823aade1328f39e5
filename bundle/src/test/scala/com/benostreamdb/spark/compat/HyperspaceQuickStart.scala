package com.benostreamdb.spark.compat

import java.io.ByteArrayOutputStream
import java.util.function.BiFunction

import org.apache.spark.sql.{DataFrame, SparkSession}

import com.benostreamdb.spark.hyperspace._
import com.benostreamdb.spark.hyperspace.index._

/**
 * Hyperspace's quick start as a Scala program, on one folder and on two patterns. It returns what
 * it saw at each step, which `HyperspaceTest` checks.
 */
class HyperspaceQuickStart extends BiFunction[SparkSession, String, java.util.Map[String, String]] {
  private val seen = new java.util.TreeMap[String, String]

  override def apply(spark: SparkSession, folder: String): java.util.Map[String, String] = {
    def write(path: String, rows: String): Unit =
      spark.sql(s"SELECT * FROM VALUES $rows AS t(id, name)").write.parquet(s"$folder/$path")

    write("table", "(1, 'name1'), (2, 'name2')")
    walkThrough(spark, "plain", () => spark.read.parquet(s"$folder/table"), () => ())

    write("glob1/a", "(1, 'name1'), (2, 'name2')")
    write("glob2/b", "(3, 'name3')")
    val (first, second) = (s"$folder/glob1/*", s"$folder/glob2/*")
    val read = () =>
      spark.read
        .option(IndexConstants.GLOBBING_PATTERN_KEY, s"$first,$second")
        .parquet(first, second)
    walkThrough(spark, "globs", read, () => write("glob2/c", "(1, 'later')"))
    seen
  }

  private def printedBy(action: => Unit): String = {
    val printed = new ByteArrayOutputStream
    Console.withOut(printed)(action)
    printed.toString("UTF-8")
  }

  private def walkThrough(
      spark: SparkSession,
      source: String,
      read: () => DataFrame,
      change: () => Unit): Unit = {
    val hs = new Hyperspace(spark)
    def q = read().filter("id = 1").select("name")
    def note(step: String, value: Any): Unit = {
      val _ = seen.put(s"$source $step", value.toString)
    }
    def observe(step: String): Unit = {
      val query = q
      val listed = hs.indexes.selectExpr("name", "indexedColumns[0]", "includedColumns[0]", "state")
      note(step, s"${listed.collect().mkString} ${query.collect().map(_.toString).sorted.mkString}")
      note(s"$step plan", printedBy(query.explain()))
    }

    hs.createIndex(
      read(),
      IndexConfig("i", indexedColumns = Seq("id"), includedColumns = Seq("name")))
    observe("created")
    note("explain", printedBy(hs.explain(q, verbose = true)))
    hs.whyNot(read().filter("name = 'name1'"))(note("whyNot", _))
    spark.enableHyperspace
    note("enabled", spark.isHyperspaceEnabled)
    change()
    observe("stale")
    hs.refreshIndex("i")
    observe("refreshed")
    hs.deleteIndex("i")
    observe("deleted")
    hs.restoreIndex("i")
    observe("restored")
    hs.deleteIndex("i")
    hs.vacuumIndex("i")
    observe("vacuumed")
    spark.disableHyperspace()
    note("disabled", !spark.isHyperspaceEnabled())
  }
}
