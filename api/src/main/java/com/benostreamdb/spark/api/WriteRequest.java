package com.benostreamdb.spark.api;

import java.io.Serializable;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The columns and the Parquet settings of a new file.
 *
 * @param allowsInvalidText whether a string may hold any bytes, which other readers would refuse
 */
public record WriteRequest(
    List<Column> columns,
    Codec codec,
    @Nullable Integer compressionLevel,
    long rowGroupBytes,
    int pageBytes,
    int pageRows,
    int dictionaryBytes,
    boolean allowsInvalidText)
    implements Serializable {
  /** For a file that others may read. */
  public WriteRequest(
      List<Column> columns,
      Codec codec,
      @Nullable Integer compressionLevel,
      long rowGroupBytes,
      int pageBytes,
      int pageRows,
      int dictionaryBytes) {
    this(
        columns,
        codec,
        compressionLevel,
        rowGroupBytes,
        pageBytes,
        pageRows,
        dictionaryBytes,
        false);
  }

  public WriteRequest allowingInvalidText() {
    return new WriteRequest(
        columns,
        codec,
        compressionLevel,
        rowGroupBytes,
        pageBytes,
        pageRows,
        dictionaryBytes,
        true);
  }

  public enum Codec {
    UNCOMPRESSED,
    SNAPPY,
    GZIP,
    LZ4,
    ZSTD
  }
}
