package com.benostreamdb.spark.scan;

/** One task's work: segments to search, and rows to scan. */
record ScanPartition(List<SearchRequest.SegmentSearch> segments, List<FileSlice> slices, List<String> executors) implements InputPartition {
  @Override
  public String[] preferredLocations() {
    return executors.toArray(String[]::new);
  }
}
