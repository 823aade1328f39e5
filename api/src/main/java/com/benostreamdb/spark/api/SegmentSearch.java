package com.benostreamdb.spark.api;

import java.io.Serializable;
import java.util.List;

/** A segment, and those of its slices that are to be searched, in ascending order of ordinal. */
public record SegmentSearch(String path, long sizeBytes, List<SegmentPart> parts)
    implements Serializable {
  public long rows() {
    return parts.stream().mapToLong(part -> part.slice().rowCount()).sum();
  }
}
