package com.benostreamdb.spark.api;

import java.io.Serializable;
import java.util.Collection;
import org.jspecify.annotations.Nullable;

/**
 * A range of rows in a Parquet file.
 *
 * @param version tells a plain file from one that replaced it. An Iceberg file never changes
 */
public record FileSlice(
    String path, long fileSize, @Nullable String version, long firstRow, long rowCount)
    implements Serializable {

  public long endRow() {
    return firstRow + rowCount;
  }

  public FileSlice withRows(long first, long count) {
    return new FileSlice(path, fileSize, version, first, count);
  }

  public static long totalRows(Collection<FileSlice> slices) {
    return slices.stream().mapToLong(FileSlice::rowCount).sum();
  }
}
