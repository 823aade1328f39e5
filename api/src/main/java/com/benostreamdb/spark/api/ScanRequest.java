package com.benostreamdb.spark.api;

import java.io.Serializable;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The columns to read from the live rows of the slices that pass the filter. */
public record ScanRequest(
    List<FileSlice> slices,
    List<Column> columns,
    @Nullable Predicate filter,
    @Nullable IndexedFilter indexed,
    @Nullable Grouping grouping,
    TableContext context)
    implements Serializable {
  /** Reads all live rows. */
  public ScanRequest(List<FileSlice> slices, List<Column> columns, TableContext context) {
    this(slices, columns, null, null, null, context);
  }

  /** The columns of the scan's batches. */
  public List<Column> output() {
    return grouping == null ? columns : grouping.output(columns);
  }
}
