package com.benostreamdb.spark.index;

import com.benostreamdb.spark.api.BuildRequest;
import com.benostreamdb.spark.api.BuiltSegment;
import com.benostreamdb.spark.api.Engine;
import com.benostreamdb.spark.api.EngineException;
import com.benostreamdb.spark.api.FileSlice;
import com.benostreamdb.spark.api.RewriteRequest;
import com.benostreamdb.spark.api.SegmentPart;
import com.benostreamdb.spark.api.SegmentSearch;
import com.benostreamdb.spark.api.SegmentSpec;
import com.benostreamdb.spark.api.TableContext;
import com.benostreamdb.spark.api.TaskMonitor;
import com.benostreamdb.spark.common.config.NativeMemory;
import com.benostreamdb.spark.common.config.SessionSettings;
import com.benostreamdb.spark.common.task.Executors;
import com.benostreamdb.spark.common.task.NamedJob;
import com.benostreamdb.spark.common.task.Slices;
import com.benostreamdb.spark.common.task.SparkTaskMonitor;
import com.benostreamdb.spark.gpu.DeviceWork;
import com.benostreamdb.spark.gpu.GpuSettings;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.spark.SparkContext;
import org.apache.spark.TaskContext;
import org.apache.spark.util.LongAccumulator;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Builds segments in Spark tasks, each within the build memory. */
final class SegmentBuildJob {
  private static final Logger LOG = LoggerFactory.getLogger(SegmentBuildJob.class);

  /** Keeps a segment's row numbers and graph links within 32 bits. */
  private static final long MAX_SEGMENT_ROWS = 50_000_000;

  private SegmentBuildJob() {}

  static long rowsPerSegment(EngineKind.BuildPlan plan) {
    return Math.max(
        1,
        Math.min(
            MAX_SEGMENT_ROWS,
            NativeMemory.forTask(SessionSettings.BUILD_MEMORY) / plan.bytesPerRow()));
  }

  /**
   * With {@code sources}, which hold just the input's rows, each new segment is cut from one of
   * them.
   */
  static List<Segment> run(
      Index index,
      EngineKind.BuildPlan plan,
      EngineKind.BuildInput input,
      List<SegmentSearch> sources,
      int formatVersion,
      String folder,
      Map<String, String> tableProperties) {
    List<FileSlice> rows = input.rows();
    List<List<FileSlice>> groups =
        sources.isEmpty()
            ? Slices.divide(rows, slice -> 1, (double) rowsPerSegment(plan))
            : sources.stream()
                .map(source -> source.parts().stream().map(SegmentPart::slice).toList())
                .toList();

    SparkContext context = input.context().sparkContext();
    int threads = Executors.threadsFor(groups.size(), context);
    String name =
        String.format(
            Locale.ROOT,
            "%s index %s: %,d rows",
            sources.isEmpty() ? "Build" : "Rewrite",
            index.name(),
            FileSlice.totalRows(rows));
    LongAccumulator progress = context.longAccumulator("rows indexed");
    DeviceWork devices =
        index.kind() instanceof EngineKind kind && kind.buildsOnDevices(index)
            ? new DeviceWork(
                GpuSettings.current(tableProperties),
                DeviceWork.createCounters(context::longAccumulator))
            : null;
    List<String> paths =
        NamedJob.run(
            input.context(),
            name,
            IntStream.range(0, groups.size())
                .mapToObj(
                    at ->
                        new BuildTask(
                            folder,
                            groups.get(at),
                            sources.isEmpty() ? null : sources.get(at),
                            input.contexts().of(groups.get(at)),
                            plan.spec(),
                            threads,
                            progress,
                            devices))
                .toList());
    List<Segment> segments = new ArrayList<>();
    for (int number = 0; number < groups.size(); number++) {
      String path = paths.get(number);

      long size = IndexChecks.sizeOfBuilt(input.context().storage(), path);
      segments.add(Segment.of(path, size, formatVersion, groups.get(number), Map.of()));
    }
    return segments;
  }

  /** Each attempt writes its own file and returns its path, so a retry never changes a segment. */
  private record BuildTask(
      String folder,
      List<FileSlice> rows,
      @Nullable SegmentSearch source,
      TableContext context,
      SegmentSpec spec,
      int threads,
      LongAccumulator progress,
      @Nullable DeviceWork devices)
      implements NamedJob.Task<String> {
    @Override
    public String run(Engine engine) {
      String path =
          folder
              + "/"
              + TaskContext.getPartitionId()
              + "-"
              + TaskContext.get().taskAttemptId()
              + ".segment";
      int usable = Math.min(threads, Runtime.getRuntime().availableProcessors());
      TaskMonitor monitor = SparkTaskMonitor.showing(progress);
      if (source != null) {
        try {
          engine.rewriteSegment(new RewriteRequest(path, source, usable), monitor);
          return path;
        } catch (EngineException e) {
          if (e.kind() != EngineException.Kind.CORRUPT
              && e.kind() != EngineException.Kind.NOT_FOUND) {
            throw e;
          }
          LOG.warn("{} cannot be read, and is built again from the table", source.path(), e);
        }
      }
      BuiltSegment built =
          engine.buildSegment(
              new BuildRequest(
                  path, rows, context, spec, usable, devices == null ? null : devices.grant()),
              monitor);
      if (devices != null) {
        devices.record(built.device());
      }
      return path;
    }
  }
}
