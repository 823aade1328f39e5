package com.benostreamdb.spark.api;

/** A search of a scan's rows. Slices that no segment serves are compared exactly. */
public record SearchRequest(ScanRequest scan, VectorQuery query, List<SegmentSearch> segments, SegmentCache cache) {
  /** A segment, and the slices that it serves in ascending order of ordinal. */
  public record SegmentSearch(String path, long sizeBytes, List<SegmentPart> parts) implements Serializable {}

  /** The scan's slice number {@code slice} starts at row {@code firstOrdinal} of the segment. */
  public record SegmentPart(int slice, long firstOrdinal) implements Serializable {}

  /** Where this process keeps its mapped copies of segments, and how many bytes of them. */
  public record SegmentCache(String folder, long bytes) {}
}
