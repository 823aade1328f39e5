package com.benostreamdb.spark.kinds.vector;

import com.benostreamdb.spark.api.FileSlice;
import com.benostreamdb.spark.api.RunRows;
import com.benostreamdb.spark.api.RunStep;
import com.benostreamdb.spark.common.config.NativeMemory;
import com.benostreamdb.spark.common.config.SessionSettings;
import com.benostreamdb.spark.common.task.Slices;
import com.benostreamdb.spark.common.types.TableField;
import com.benostreamdb.spark.index.EngineKind;
import com.benostreamdb.spark.index.Index;
import com.benostreamdb.spark.index.SourceRows;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.iceberg.DataFile;

/**
 * The sizes of one run's build, each step of which stays within the build memory.
 *
 * @param spills the rows that each task encodes
 * @param listFiles 0 if the head holds the lists
 */
record RunPlan(RunStep.Train training, List<RunRows> spills, int listFiles) {
  /** One task trains a run, one searches it, and one executor caches it. */
  static final long MAX_ROWS = 1L << 25;

  /** A partition of so many rows gets runs of its own, which queries of others never open. */
  private static final long OWN_RUN_ROWS = 4_000_000;

  private static final int ROWS_PER_LIST = 512;
  private static final int SAMPLED_PER_LIST = 48;
  private static final int MIN_SAMPLED_PER_LIST = 16;
  private static final long MIN_SAMPLE_ROOM = 4096;

  /** Fewer rows are encoded sooner than a task starts. */
  private static final long MIN_SPILL_ROWS = 50_000;

  private static final long MAX_BYTES_IN_HEAD = 12 << 20;
  private static final long MIN_LIST_FILE_BYTES = 64 << 20;

  /** In a partitioned table, a run that a partition may have to itself counts as no small one. */
  static long fullRows(SourceRows rows) {
    return rows.files().stream().anyMatch(file -> file.data().partition().size() > 0)
        ? 2 * OWN_RUN_ROWS
        : MAX_ROWS;
  }

  /** The rows of each run. */
  static List<List<FileSlice>> divide(SourceRows rows) {
    Map<String, List<Object>> partitions = new HashMap<>();
    rows.files().forEach(file -> partitions.put(file.data().location(), partitionOf(file.data())));
    Map<List<Object>, List<FileSlice>> byPartition = new LinkedHashMap<>();
    rows.slices()
        .forEach(
            slice ->
                byPartition
                    .computeIfAbsent(
                        partitions.getOrDefault(slice.path(), List.of()), key -> new ArrayList<>())
                    .add(slice));
    List<List<FileSlice>> groups = new ArrayList<>();
    List<FileSlice> pooled = new ArrayList<>();
    for (List<FileSlice> slices : byPartition.values()) {
      if (FileSlice.totalRows(slices) >= OWN_RUN_ROWS) {
        groups.add(slices);
      } else {
        pooled.addAll(slices);
      }
    }
    groups.add(pooled);
    return groups.stream()
        .flatMap(group -> Slices.divide(group, slice -> 1, (double) MAX_ROWS).stream())
        .toList();
  }

  private static List<Object> partitionOf(DataFile file) {
    List<Object> key = new ArrayList<>(List.of(file.specId()));
    IntStream.range(0, file.partition().size())
        .forEach(at -> key.add(file.partition().get(at, Object.class)));
    return key;
  }

  static RunPlan of(
      Index index,
      SourceRows source,
      EngineKind.BuildInput input,
      int dimension,
      List<FileSlice> slices) {
    TableField column = input.columns().get(0);
    int bits =
        index.options().containsKey(IvfRqKind.BITS.key())
            ? IvfRqKind.BITS.from(index.options())
            : bitsFor(dimension);
    RunRows all =
        new RunRows(
            slices,
            input.contexts().of(slices),
            column.ref(),
            DenseIndexes.metricIn(index.options()),
            dimension,
            bits,
            index.included(source.table().schema()).stream().map(TableField::ref).toList(),
            IvfRqKind.STORE_VECTORS.from(index.options()));
    // The other half is for the centroids, and for what is read and written.
    long memory = NativeMemory.forTask(SessionSettings.BUILD_MEMORY) / 2;
    long rows = FileSlice.totalRows(slices);
    long width = 64L * ((dimension + 63) / 64);
    long rowBytes =
        width * bits / 8
            + 28
            + 16L * all.included().size()
            + (all.storesVectors() ? DenseIndexes.elementBytes(column) * dimension : 0);
    int tasks = input.context().sparkContext().defaultParallelism();

    long sampleRoom = Math.max(MIN_SAMPLE_ROOM, memory / (Short.BYTES * width + 16));
    long lists =
        lists(index, rows, source.table().totals().rows(), sampleRoom / MIN_SAMPLED_PER_LIST);
    RunStep.Train training =
        new RunStep.Train(
            all, (int) lists, (int) Math.min(rows, Math.min(sampleRoom, lists * SAMPLED_PER_LIST)));

    double spillRows =
        (double)
            Math.max(
                1,
                Math.min(memory / rowBytes, Math.max(MIN_SPILL_ROWS, (rows + tasks - 1) / tasks)));
    List<RunRows> spills =
        Slices.divide(slices, slice -> 1, spillRows).stream()
            .map(own -> all.of(own, input.contexts().of(own)))
            .toList();

    long bytes = rows * rowBytes;
    long fileBytes =
        Math.min(2 * memory, Math.max(MIN_LIST_FILE_BYTES, (bytes + tasks - 1) / tasks));
    long listFiles =
        bytes <= Math.min(fileBytes, MAX_BYTES_IN_HEAD)
            ? 0
            : Math.min(lists, (bytes - 1) / Math.max(1, fileBytes) + 1);
    return new RunPlan(training, spills, (int) listFiles);
  }

  /** The error of an estimate falls with the root of the dimension, and halves with each bit. */
  private static int bitsFor(int dimension) {
    return dimension > 192 ? 3 : dimension > 64 ? 4 : 6;
  }

  /** The option is for the whole table, of which the run has its share. */
  private static long lists(Index index, long rows, long tableRows, long maxLists) {
    if (!index.options().containsKey(IvfRqKind.LISTS.key())) {
      return Math.max(1, Math.min(maxLists, rows / ROWS_PER_LIST));
    }
    double share = (double) rows / (double) Math.max(rows, tableRows);
    long lists = Math.min(rows, (long) Math.ceil(share * IvfRqKind.LISTS.from(index.options())));
    if (lists > maxLists) {
      throw new IllegalArgumentException(
          "The index "
              + index.name()
              + " needs "
              + lists
              + " lists, and the build memory can train "
              + maxLists
              + ". Lower the option lists, or raise "
              + SessionSettings.BUILD_MEMORY.key());
    }
    return lists;
  }

  List<FileSlice> slices() {
    return training.rows().slices();
  }

  /** Whether one task builds it. */
  boolean isSmall() {
    return spills.size() == 1 && listFiles == 0;
  }
}
