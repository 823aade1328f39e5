package com.benostreamdb.spark.api;

import java.io.Serializable;
import java.util.List;

/** A search of the segments' rows and of the scan's slices, which no segment covers. */
public record SearchRequest(
    ScanRequest scan, VectorQuery query, List<SegmentSearch> segments, SegmentCache cache) {
  /** A segment, and those of its slices that are to be searched, in ascending order of ordinal. */
  public record SegmentSearch(String path, long sizeBytes, List<SegmentPart> parts)
      implements Serializable {}

  /** A slice whose first row is row {@code firstOrdinal} of its segment. */
  public record SegmentPart(FileSlice slice, long firstOrdinal) implements Serializable {}

  /** Where this process keeps its mapped copies of segments, and how many bytes of them. */
  public record SegmentCache(String folder, long bytes) {}
}
