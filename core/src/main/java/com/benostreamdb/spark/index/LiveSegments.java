package com.benostreamdb.spark.index;

import static java.util.Objects.requireNonNull;

import com.benostreamdb.spark.api.FileSlice;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongSupplier;

/** The segments that cover rows of a snapshot, and which of them are worth keeping. */
final class LiveSegments {
  /** A refresh that finds this many small segments merges them. */
  private static final int MOST_SMALL_SEGMENTS = 8;

  private final List<FileSlice> files;
  private final Map<String, Long> liveRows = new HashMap<>();
  private final List<Index.Segment> live;
  private final long uncoveredRows;

  LiveSegments(List<Index.Segment> segments, List<FileSlice> files) {
    Coverage coverage = Coverage.of(segments, files);
    coverage.segments().forEach(segment -> liveRows.put(segment.path(), segment.rows()));
    this.files = files;
    this.live = segments.stream().filter(segment -> liveRows.containsKey(segment.path())).toList();
    this.uncoveredRows = FileSlice.totalRows(coverage.uncovered());
  }

  List<Index.Segment> all() {
    return live;
  }

  /** Those with no dead file. */
  List<Index.Segment> whole() {
    return live.stream()
        .filter(segment -> rowsOf(segment) == FileSlice.totalRows(segment.slices()))
        .toList();
  }

  long uncoveredRows() {
    return uncoveredRows;
  }

  /**
   * A segment is merged only with half as many other rows or more, so each row is built a
   * logarithmic number of times. {@code fullRows} gives the rows of a full segment.
   */
  List<Index.Segment> keptByRefresh(LongSupplier fullRows) {
    if (live.size() < MOST_SMALL_SEGMENTS) {
      return live;
    }
    long full = fullRows.getAsLong();
    List<Index.Segment> small =
        live.stream()
            .filter(segment -> 2 * rowsOf(segment) < full)
            .sorted(Comparator.comparingLong(this::rowsOf))
            .toList();
    List<Index.Segment> kept = new ArrayList<>(live);
    if (small.size() >= MOST_SMALL_SEGMENTS) {
      long merged = uncoveredRows;
      for (Index.Segment segment : small) {
        if (rowsOf(segment) <= 2 * merged) {
          merged += rowsOf(segment);
          kept.remove(segment);
        }
      }
    }
    return kept;
  }

  /**
   * Those with no dead file that are at least half full, and a small one that has none to merge
   * with.
   */
  List<Index.Segment> keptByCompaction(LongSupplier fullRows) {
    List<Index.Segment> whole = whole();
    if (whole.isEmpty()) {
      return whole;
    }
    long full = fullRows.getAsLong();
    List<Index.Segment> large =
        whole.stream().filter(segment -> 2 * rowsOf(segment) >= full).toList();
    return whole.size() - large.size() <= 1 && Coverage.of(whole, files).uncovered().isEmpty()
        ? whole
        : large;
  }

  private long rowsOf(Index.Segment segment) {
    return requireNonNull(liveRows.get(segment.path()));
  }
}
