package com.benostreamdb.spark.api;

/** The data plane: it reads, writes, indexes and searches files, and decides nothing. */
public interface Engine {
  Storage storage();

  /** The rows of the slices that pass the filter. */
  BatchReader scan(ScanRequest request, TaskMonitor monitor);

  /** The nearest rows that pass the filter. */
  BatchReader search(SearchRequest request, TaskMonitor monitor);

  FileWriter createFile(String path, WriteRequest request);

  /** Writes an index segment and returns its size in bytes. */
  long buildSegment(BuildRequest request, TaskMonitor monitor);
}
