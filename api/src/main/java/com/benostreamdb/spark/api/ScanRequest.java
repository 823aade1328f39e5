package com.benostreamdb.spark.api;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** The columns to read from the rows of the slices that pass the filter. */
public record ScanRequest(
    List<FileSlice> slices, List<Column> columns, @Nullable Predicate filter) {}
