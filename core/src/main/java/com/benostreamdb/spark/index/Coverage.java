package com.benostreamdb.spark.index;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import com.benostreamdb.spark.api.FileSlice;
import com.benostreamdb.spark.api.SegmentPart;
import com.benostreamdb.spark.api.SegmentSearch;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** How an index's segments cover some data files, and the rows that are left to scan. */
public record Coverage(List<SegmentSearch> segments, List<FileSlice> uncovered) {
  /** A data file is identified by its path, size and version. */
  private record FileId(String path, long size, @Nullable String version) {
    static FileId of(FileSlice slice) {
      return new FileId(slice.path(), slice.fileSize(), slice.version());
    }
  }

  /** Each row is served once: a slice that overlaps an earlier segment's is left out. */
  public static Coverage of(List<Index.Segment> segments, List<FileSlice> files) {
    Map<FileId, NavigableMap<Long, Long>> covered = new HashMap<>();
    files.forEach(file -> covered.put(FileId.of(file), new TreeMap<>()));

    List<SegmentSearch> searches = new ArrayList<>();
    for (Index.Segment segment : segments) {
      List<SegmentPart> parts = new ArrayList<>();
      long ordinal = 0;
      for (FileSlice slice : segment.slices()) {
        NavigableMap<Long, Long> ranges = covered.get(FileId.of(slice));
        if (ranges != null && isFree(ranges, slice)) {
          ranges.put(slice.firstRow(), slice.endRow());
          parts.add(new SegmentPart(slice, ordinal));
        }
        ordinal += slice.rowCount();
      }
      if (!parts.isEmpty()) {
        searches.add(new SegmentSearch(segment.path(), segment.sizeBytes(), parts));
      }
    }
    return new Coverage(
        searches,
        files.stream()
            .flatMap(file -> gaps(file, requireNonNull(covered.get(FileId.of(file)))).stream())
            .toList());
  }

  public int incompleteFiles() {
    return uncovered.stream().map(FileSlice::path).collect(toSet()).size();
  }

  private static boolean isFree(NavigableMap<Long, Long> ranges, FileSlice slice) {
    Map.Entry<Long, Long> before = ranges.lowerEntry(slice.endRow());
    return before == null || before.getValue() <= slice.firstRow();
  }

  private static List<FileSlice> gaps(FileSlice file, NavigableMap<Long, Long> ranges) {
    List<FileSlice> gaps = new ArrayList<>();
    long next = 0;
    for (Map.Entry<Long, Long> range : ranges.entrySet()) {
      gaps.add(file.withRows(next, range.getKey() - next));
      next = range.getValue();
    }
    gaps.add(file.withRows(next, file.endRow() - next));
    gaps.removeIf(gap -> gap.rowCount() <= 0);
    return gaps;
  }
}
