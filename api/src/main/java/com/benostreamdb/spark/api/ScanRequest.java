package com.benostreamdb.spark.api;

import java.util.List;
import org.jspecify.annotations.Nullable;
import java.io.Serializable;
/** The columns to read from the live rows of the slices that pass the filter. */
public record ScanRequest(List<FileSlice> slices, List<Column> columns, @Nullable Predicate filter, TableContext context) implements Serializable {}
