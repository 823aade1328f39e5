package com.benostreamdb.spark.api;

import java.io.Serializable;

/** A slice whose first row is row {@code firstOrdinal} of its segment. */
public record SegmentPart(FileSlice slice, long firstOrdinal) implements Serializable {}
