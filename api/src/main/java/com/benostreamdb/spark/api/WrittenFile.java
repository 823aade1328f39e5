package com.benostreamdb.spark.api;

import java.io.Serializable;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A finished Parquet file. */
public record WrittenFile(
    long fileSize, long rowCount, List<Long> rowGroupOffsets, List<ColumnMetrics> columns)
    implements Serializable {
  /**
   * Figures for one leaf column. The bounds leave out NaN, and those of times are in microseconds.
   */
  public record ColumnMetrics(
      int fieldId,
      long bytes,
      long values,
      @Nullable Long nulls,
      @Nullable Long nans,
      @Nullable Literal lower,
      @Nullable Literal upper)
      implements Serializable {}
}
