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
    TableContext context)
    implements Serializable {
  /** Reads all live rows. */
  public ScanRequest(List<FileSlice> slices, List<Column> columns, TableContext context) {
    this(slices, columns, null, null, context);
  }
}
