package com.benostreamdb.spark.hyperspace.index

/** The names of settings, options and modes, as Hyperspace's programs refer to them. */
object IndexConstants {
  val INDEX_SYSTEM_PATH = "spark.hyperspace.system.path"
  val INDEX_NUM_BUCKETS = "spark.hyperspace.index.numBuckets"
  val GLOBBING_PATTERN_KEY = "spark.hyperspace.source.globbingPattern"
  val DISPLAY_MODE = "spark.hyperspace.explain.displayMode"
  val HIGHLIGHT_BEGIN_TAG = "spark.hyperspace.explain.displayMode.highlight.beginTag"
  val HIGHLIGHT_END_TAG = "spark.hyperspace.explain.displayMode.highlight.endTag"

  /** These two have no effect: a stale index always serves what it can. */
  val INDEX_HYBRID_SCAN_ENABLED = "spark.hyperspace.index.hybridscan.enabled"
  val INDEX_LINEAGE_ENABLED = "spark.hyperspace.index.lineage.enabled"

  val REFRESH_MODE_FULL = "full"
  val REFRESH_MODE_INCREMENTAL = "incremental"
  val REFRESH_MODE_QUICK = "quick"
  val OPTIMIZE_MODE_QUICK = "quick"
  val OPTIMIZE_MODE_FULL = "full"
}
