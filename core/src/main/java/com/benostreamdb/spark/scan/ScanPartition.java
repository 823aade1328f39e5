package com.benostreamdb.spark.scan;

import com.benostreamdb.spark.api.FileSlice;
import com.benostreamdb.spark.api.SearchRequest;
import java.util.List;
import org.apache.spark.sql.connector.read.InputPartition;

/** One task's work: segments to search, and rows to scan. */
record ScanPartition(
    List<SearchRequest.SegmentSearch> segments, List<FileSlice> slices, List<String> executors)
    implements InputPartition {
  @Override
  public String[] preferredLocations() {
    return executors.toArray(String[]::new);
  }
}
