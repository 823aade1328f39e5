package com.benostreamdb.spark.common.config;

import java.util.List;

/** Iceberg's options of a read, but for those that name a snapshot. */
public final class ScanOptions {
  public static final Setting<Long> AFTER_SNAPSHOT = Setting.whole("start-snapshot-id");
  public static final Setting<Long> END_SNAPSHOT = Setting.whole("end-snapshot-id");
  public static final List<String> OF_RANGE = List.of(AFTER_SNAPSHOT.key(), END_SNAPSHOT.key());

  /** Without it, Spark's settings for its own files decide. */
  public static final Setting<Long> SPLIT_SIZE = Setting.bytes("split-size");

  public static final Setting<Boolean> GROUPS_BY_PARTITION =
      Setting.flag("spark.sql.iceberg.planning.preserve-data-grouping", false);

  /** Any read takes them. All but the first two only tune Iceberg's own reader. */
  public static final List<String> COMMON =
      List.of(
          "branch",
          SPLIT_SIZE.key(),
          "lookback",
          "file-open-cost",
          "vectorization-enabled",
          "batch-size",
          "locality",
          "aggregate-push-down-enabled",
          "async-micro-batch-planning-enabled",
          "streaming-snapshot-polling-interval-ms",
          "async-queue-preload-file-limit",
          "async-queue-preload-row-limit");

  private ScanOptions() {}
}
