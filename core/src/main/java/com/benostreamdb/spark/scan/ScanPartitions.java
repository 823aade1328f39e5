package com.benostreamdb.spark.scan;

import static java.util.Objects.requireNonNull;

import com.benostreamdb.spark.api.FileSlice;
import com.benostreamdb.spark.api.SearchRequest;
import com.benostreamdb.spark.index.Coverage;
import com.benostreamdb.spark.index.Index;
import com.benostreamdb.spark.task.ExecutorAffinity;
import com.benostreamdb.spark.task.Slices;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import org.apache.iceberg.DataFile;
import org.apache.spark.SparkContext;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.internal.SQLConf;

/** Divides a scan into tasks. */
final class ScanPartitions {
  /** Starting a task costs about as much as searching this many segments. */
  private static final int SEGMENTS_PER_TASK = 4;

  private ScanPartitions() {}

  static List<ScanPartition> plan(List<DataFile> files, Optional<Index> index) {
    SparkContext context = SparkSession.active().sparkContext();
    Coverage coverage = Coverage.of(index.map(Index::segments).orElse(List.of()), files);
    List<ScanPartition> tasks = searches(coverage.segments(), context);

    Map<String, Double> bytesPerRow = new HashMap<>();
    files.forEach(
        file ->
            bytesPerRow.put(file.location(), (double) file.fileSizeInBytes() / file.recordCount()));
    ToDoubleFunction<FileSlice> rowBytes = slice -> requireNonNull(bytesPerRow.get(slice.path()));
    double bytes =
        coverage.uncovered().stream()
            .mapToDouble(slice -> slice.rowCount() * rowBytes.applyAsDouble(slice))
            .sum();
    // Sized by the settings that Spark uses for its own files.
    SQLConf conf = SQLConf.get();
    if (!tasks.isEmpty() && bytes <= (double) conf.filesOpenCostInBytes()) {
      tasks.set(
          0,
          new ScanPartition(
              tasks.get(0).segments(), coverage.uncovered(), tasks.get(0).executors()));
    } else {
      double perTask =
          Math.min(
              (double) conf.filesMaxPartitionBytes(),
              Math.max(
                  (double) conf.filesOpenCostInBytes(),
                  Math.ceil(bytes / context.defaultParallelism())));
      Slices.divide(coverage.uncovered(), rowBytes, perTask)
          .forEach(slices -> tasks.add(new ScanPartition(List.of(), slices, List.of())));
    }
    return tasks;
  }

  private static List<ScanPartition> searches(
      List<SearchRequest.SegmentSearch> segments, SparkContext context) {
    List<ScanPartition> tasks = new ArrayList<>();
    if (!segments.isEmpty()) {
      ExecutorAffinity affinity = new ExecutorAffinity(context);
      segments.stream()
          .collect(Collectors.groupingBy(segment -> affinity.preferredFor(segment.path())))
          .forEach(
              (executors, held) -> {
                for (int first = 0; first < held.size(); first += SEGMENTS_PER_TASK) {
                  tasks.add(
                      new ScanPartition(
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
}
