package com.benostreamdb.spark.scan;

import com.benostreamdb.spark.api.FileSlice;
import com.benostreamdb.spark.api.IndexedFilter;
import com.benostreamdb.spark.api.Predicate;
import com.benostreamdb.spark.api.SegmentSearch;
import com.benostreamdb.spark.api.TableContext;
import java.util.List;
import org.apache.spark.sql.connector.read.InputPartition;
import org.jspecify.annotations.Nullable;

/** One task's work: segments to search, and rows to scan. */
record ScanPartition(
    List<SegmentSearch> segments,
    List<FileSlice> slices,
    @Nullable Predicate filter,
    @Nullable IndexedFilter indexed,
    TableContext context,
    List<String> executors)
    implements InputPartition {
  @Override
  public String[] preferredLocations() {
    return executors.toArray(String[]::new);
  }
}
