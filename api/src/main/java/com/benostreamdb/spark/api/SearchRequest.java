package com.benostreamdb.spark.api;

import java.util.List;

/** A search of the segments' rows and of the scan's slices, which no segment covers. */
public record SearchRequest(
    ScanRequest scan, VectorQuery query, List<SegmentSearch> segments, SegmentCache cache) {

  /** Where this process keeps its mapped copies of segments, and how many bytes of them. */
  public record SegmentCache(String folder, long bytes) {}
}
