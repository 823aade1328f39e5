package com.benostreamdb.spark.api;

import java.io.Serializable;
import java.util.Collection;

/** A range of rows in a Parquet file. */
public record FileSlice(String path, long fileSize, long firstRow, long rowCount)
    implements Serializable {
  public long endRow() {
    return firstRow + rowCount;
  }

  public FileSlice withRows(long first, long count) {
    return new FileSlice(path, fileSize, first, count);
  }

  public static long totalRows(Collection<FileSlice> slices) {
    return slices.stream().mapToLong(FileSlice::rowCount).sum();
  }
}
