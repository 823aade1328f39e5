package com.benostreamdb.spark.api;

import java.io.Serializable;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The columns and the Parquet settings of a new file. */
public record WriteRequest(
    List<Column> columns,
    Codec codec,
    @Nullable Integer compressionLevel,
    long rowGroupBytes,
    int pageBytes,
    int pageRows,
    int dictionaryBytes)
    implements Serializable {
  public enum Codec {
    UNCOMPRESSED,
    SNAPPY,
    GZIP,
    LZ4,
    ZSTD
  }
}
