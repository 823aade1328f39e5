package com.benostreamdb.spark.index;

import static java.util.stream.Collectors.toSet;

import com.benostreamdb.spark.api.FileSlice;
import com.benostreamdb.spark.api.SegmentSearch;
import com.benostreamdb.spark.api.SegmentSpec;
import com.benostreamdb.spark.common.Context;
import com.benostreamdb.spark.common.types.TableField;
import com.benostreamdb.spark.source.TableContexts;
import com.benostreamdb.spark.source.TableSnapshot;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** A kind whose segments the engine builds from the table's files. */
public interface EngineKind extends IndexKind {
  /** What to build, the memory that a row takes meanwhile, and what is now known of the data. */
  record BuildPlan(SegmentSpec spec, long bytesPerRow, Map<String, String> trainedState) {}

  /** The rows to build, and the index's columns in them. */
  record BuildInput(
      Context context, List<TableField> columns, List<FileSlice> rows, TableContexts contexts) {
    public static BuildInput of(Context context, Index index, SourceRows rows) {
      return new BuildInput(
          context,
          index.columns(rows.table().schema()),
          rows.slices(),
          new TableContexts(rows.table(), rows.files()));
    }
  }

  /** Checks the columns and options, and returns the options with their defaults filled in. */
  Map<String, String> validate(
      String algorithm, List<TableField> columns, Map<String, String> options);

  BuildPlan plan(Index index, BuildInput input);

  /** The format version that the engine writes this kind's segments in. */
  default int formatVersion() {
    return 1;
  }

  @Override
  default Index validate(Index requested, TableSnapshot table) {
    IndexChecks.checkParquet(requested.algorithm(), table);
    List<TableField> columns = requested.columns(table.schema());
    IndexChecks.checkReadable(table, columns);
    return requested.withDefinition(
        List.of(), validate(requested.algorithm(), columns, requested.options()));
  }

  @Override
  default long rowsPerSegment(Context context, Index index, SourceRows rows) {
    return SegmentBuildJob.rowsPerSegment(plan(index, BuildInput.of(context, index, rows)));
  }

  @Override
  default boolean followsRewrites() {
    return true;
  }

  @Override
  default Index build(Context context, Index index, SourceRows rows, String folder) {
    return rewrite(context, index, rows, List.of(), folder);
  }

  @Override
  default Index rewrite(
      Context context, Index index, SourceRows rows, List<SegmentSearch> segments, String folder) {
    BuildInput input = BuildInput.of(context, index, rows);
    BuildPlan plan = plan(index, input);
    Set<String> current =
        index.segments().stream()
            .filter(segment -> segment.formatVersion() == formatVersion())
            .map(Segment::path)
            .collect(toSet());
    boolean drops =
        dropsEntries() && segments.stream().map(SegmentSearch::path).allMatch(current::contains);
    return index.withContent(
        plan.trainedState(),
        SegmentBuildJob.run(
            index,
            plan,
            input,
            drops ? segments : List.of(),
            formatVersion(),
            folder,
            rows.table().properties()));
  }

  /** Whether a build has work for a GPU. */
  default boolean buildsOnDevices(Index index) {
    return false;
  }

  /** Whether the engine can take rows out of a segment, which is cheaper than to build it again. */
  default boolean dropsEntries() {
    return false;
  }
}
