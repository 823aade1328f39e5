package com.benostreamdb.spark.api;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** An index segment over the rows of the slices, which it numbers in order from zero. */
public record BuildRequest(
    String path,
    List<FileSlice> slices,
    TableContext context,
    SegmentSpec spec,
    int threads,
    @Nullable GpuGrant gpu) {}
