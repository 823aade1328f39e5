package com.benostreamdb.spark.api;

import java.util.List;
import org.apache.arrow.vector.VectorSchemaRoot;

/** The data plane: it reads, writes, indexes and searches files, and decides nothing. */
public interface Engine {
  Storage storage();

  /** The rows of the slices that pass the filter. */
  BatchReader scan(ScanRequest request, TaskMonitor monitor);

  /** The nearest rows that pass the filter. */
  BatchReader search(SearchRequest request, TaskMonitor monitor);

  /** Reads a few blocks of each segment. */
  Estimate estimate(KeyTest test, List<SegmentSearch> segments);

  /** Empty vectors for the columns, to fill and write. The caller closes them. */
  VectorSchemaRoot newBatch(List<Column> columns);

  FileWriter createFile(String path, WriteRequest request);

  /** Writes an index segment and returns its size in bytes. */
  long buildSegment(BuildRequest request, TaskMonitor monitor);

  /** The union of the sources' positions for a data file, as a portable 64-bit Roaring bitmap. */
  byte[] deletedPositions(String dataFile, List<PositionDeletes> sources);
}
