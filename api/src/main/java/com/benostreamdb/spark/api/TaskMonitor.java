package com.benostreamdb.spark.api;

/** Hears of progress during long native work, and cancels it by throwing. */
@FunctionalInterface
public interface TaskMonitor {
  TaskMonitor NONE = rows -> {};

  void advance(long rows);
}
