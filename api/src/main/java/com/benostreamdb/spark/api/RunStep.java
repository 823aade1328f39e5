package com.benostreamdb.spark.api;

import java.io.Serializable;
import java.util.List;

/**
 * One step towards a run, the segment of an {@code ivf_rq} index. Each writes one file. A run is
 * its head and its list files, which lie in one folder. The model and the spills are needed only
 * until the head is written.
 */
public sealed interface RunStep extends Serializable {
  /** Writes the model: at most so many centroids, from a sample of all the run's rows. */
  record Train(RunRows rows, int lists, int sampledRows) implements RunStep {}

  /** Writes a spill: the codes of some rows, by list. Each row is reported to the monitor once. */
  record Encode(RunFile model, RunRows rows, long firstOrdinal) implements RunStep {}

  /** Writes the list file for one of so many equal ranges of the lists. */
  record Merge(RunFile model, List<RunFile> spills, int part, int parts) implements RunStep {}

  /** Writes the head. Without list files, it holds the lists itself. */
  record Finish(RunFile model, List<RunFile> spills, List<RunFile> listFiles) implements RunStep {}

  /**
   * Writes one of a run's list files again, with only the rows of its parts, as a {@link
   * RewriteRequest} does. It fails with {@code UNSUPPORTED} if a centroid would give a dropped row
   * away. Such a run has to be built again, as does one that is damaged or missing.
   */
  record Trim(SegmentSearch source, int listFile) implements RunStep {}

  /** Writes the head for the trimmed list files. Without any, it trims the lists that it holds. */
  record FinishTrim(SegmentSearch source, List<RunFile> listFiles) implements RunStep {}
}
