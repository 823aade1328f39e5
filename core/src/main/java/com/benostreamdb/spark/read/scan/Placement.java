package com.benostreamdb.spark.read.scan;

import com.benostreamdb.spark.api.SegmentSearch;
import com.benostreamdb.spark.common.config.SessionSettings;
import java.util.List;

/** Where a read through an index runs, if its rows are collected. The work is the same in both. */
public enum Placement {
  /** Starting a task would take longer than the read. */
  DRIVER,
  TASKS;

  private static final long MAX_BYTES = 4 << 20;
  private static final long MAX_ROWS = 20_000;

  /**
   * A search of more takes much longer than a task's start, and belongs where its index is cached.
   */
  private static final long MAX_SEARCHED_ROWS = 20_000_000;

  public static Placement of(ScanPlan rows, List<ScanPartition> tasks, ScanSize answer) {
    if (tasks.size() > 1
        || answer.rows() > MAX_ROWS
        || answer.bytes() > MAX_BYTES
        || !SessionSettings.DRIVER_ANSWERS.current()) {
      return TASKS;
    }
    // The driver copies a searched segment, and reads only blocks of one that it looks keys up in.
    List<SegmentSearch> searched =
        tasks.stream().flatMap(task -> task.segments().stream()).toList();
    long copied = searched.stream().mapToLong(SegmentSearch::sizeBytes).sum();
    boolean isSmall =
        copied > 0
            ? copied <= SessionSettings.DRIVER_INDEX_SIZE.current()
                && searched.stream().mapToLong(SegmentSearch::rows).sum() <= MAX_SEARCHED_ROWS
            : rows.candidateRows() <= MAX_ROWS;
    return isSmall ? DRIVER : TASKS;
  }
}
