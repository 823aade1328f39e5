package com.benostreamdb.spark.config;

/** The options of a write. */
public final class WriteOptions {
  public static final Setting<Boolean> UPSERT = Setting.flag("upsert", false);

  private WriteOptions() {}
}
