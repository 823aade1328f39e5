package com.benostreamdb.spark.scan;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;

import com.benostreamdb.spark.api.FileSlice;
import com.benostreamdb.spark.api.SegmentSearch;
import com.benostreamdb.spark.config.SegmentCacheSize;
import com.benostreamdb.spark.iceberg.LiveFile;
import com.benostreamdb.spark.iceberg.TableContexts;
import com.benostreamdb.spark.index.Coverage;
import com.benostreamdb.spark.index.Index;
import com.benostreamdb.spark.lookup.LookupPlan;
import com.benostreamdb.spark.task.ExecutorAffinity;
import com.benostreamdb.spark.task.Slices;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.ToDoubleFunction;
import org.apache.spark.SparkContext;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.internal.SQLConf;

/** Divides a scan into tasks. */
final class ScanPartitions {
  /** Starting a task costs about as much as searching this many segments. */
  private static final int SEGMENTS_PER_TASK = 4;

  /** Fetching a row by itself costs about as much as scanning this many. */
  private static final int ROWS_PER_FETCH = 1000;

  private final SparkContext context = SparkSession.active().sparkContext();
  private final ScanPlan.Request request;
  private final TableContexts contexts;
  private final LookupPlan lookup;
  private final Map<String, Double> bytesPerRow = new HashMap<>();

  ScanPartitions(ScanPlan.Request request, List<LiveFile> files, LookupPlan lookup) {
    this.request = request;
    this.lookup = lookup;
    this.contexts = new TableContexts(request.table(), files);
    files.stream()
        .map(LiveFile::data)
        .forEach(
            file ->
                bytesPerRow.put(
                    file.location(),
                    Math.min(1, ROWS_PER_FETCH * lookup.shareOf(file.location()))
                        * file.fileSizeInBytes()
                        / file.recordCount()));
  }

  private static Coverage coverageOf(List<FileSlice> rows, Optional<Index> searched) {
    return searched
        .map(index -> Coverage.of(index.usableSegments(), rows))
        .orElseGet(() -> new Coverage(List.of(), rows));
  }

  ScanPartition whole(List<FileSlice> rows, Optional<Index> searched) {
    Coverage coverage = coverageOf(rows, searched);
    return task(
        coverage.segments(),
        coverage.uncovered(),
        new ExecutorAffinity(context).preferredFor(request.table().location()));
  }

  List<ScanPartition> divide(List<FileSlice> rows, Optional<Index> searched) {
    Coverage coverage = coverageOf(rows, searched);
    List<ScanPartition> tasks = searches(coverage.segments());
    ToDoubleFunction<FileSlice> rowBytes = slice -> requireNonNull(bytesPerRow.get(slice.path()));
    double bytes =
        coverage.uncovered().stream()
            .mapToDouble(slice -> slice.rowCount() * rowBytes.applyAsDouble(slice))
            .sum();

    if (tasks.isEmpty() || bytes > (double) SQLConf.get().filesOpenCostInBytes()) {
      Slices.divide(coverage.uncovered(), rowBytes, Slices.bytesPerTask(bytes))
          .forEach(slices -> tasks.add(task(List.of(), slices, List.of())));
    } else if (!coverage.uncovered().isEmpty()) {
      tasks.set(0, task(tasks.get(0).segments(), coverage.uncovered(), tasks.get(0).executors()));
    }
    return tasks;
  }

  private List<ScanPartition> searches(List<SegmentSearch> segments) {
    List<ScanPartition> tasks = new ArrayList<>();
    if (!segments.isEmpty()) {
      ExecutorAffinity affinity = new ExecutorAffinity(context);
      segments.stream()
          .collect(groupingBy(segment -> affinity.preferredFor(segment.path())))
          .forEach(
              (executors, held) -> {
                for (int first = 0; first < held.size(); first += SEGMENTS_PER_TASK) {
                  tasks.add(
                      task(
                          List.copyOf(
                              held.subList(
                                  first, Math.min(held.size(), first + SEGMENTS_PER_TASK))),
                          List.of(),
                          executors));
                }
              });
    }
    return tasks;
  }

  private ScanPartition task(
      List<SegmentSearch> segments, List<FileSlice> slices, List<String> executors) {
    List<FileSlice> read = new ArrayList<>(slices);
    segments.forEach(segment -> segment.parts().forEach(part -> read.add(part.slice())));
    return new ScanPartition(
        segments,
        slices,
        request.filter().orElse(null),
        lookup.narrowedTo(read).orElse(null),
        contexts.of(read),
        executors,
        SegmentCacheSize.current());
  }
}
