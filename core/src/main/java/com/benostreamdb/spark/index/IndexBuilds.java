package com.benostreamdb.spark.index;

import static java.util.stream.Collectors.toSet;

import com.benostreamdb.spark.api.FileSlice;
import com.benostreamdb.spark.api.SearchRequest;
import com.benostreamdb.spark.iceberg.IcebergTable;
import com.benostreamdb.spark.types.TableField;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.iceberg.exceptions.CommitStateUnknownException;

/** Builds segments first and commits them after, so a failed or cancelled build changes nothing. */
final class IndexBuilds {
  private final IcebergTable table;
  private final IndexStore store;

  IndexBuilds(IcebergTable table, IndexStore store) {
    this.table = table;
    this.store = store;
  }

  /** {@code checkName} throws if another writer has taken the name meanwhile. */
  IndexChange create(Index index, Consumer<IndexState> checkName) {
    List<FileSlice> rows = Coverage.of(List.of(), table.refresh().dataFiles()).uncovered();
    return build(
        index,
        rows,
        IndexChange.Action.CREATED,
        (state, built) -> {
          checkName.accept(state);
          return state.with(built);
        });
  }

  /** Covers the rows that lack a segment, if there are at least {@code leastRows}. */
  IndexChange extend(Index index, long leastRows) {
    // The index was read before this snapshot, so a segment without a file in it is really dead.
    Coverage coverage = Coverage.of(index.segments(), table.refresh().dataFiles());
    Set<String> live =
        coverage.segments().stream().map(SearchRequest.SegmentSearch::path).collect(toSet());
    List<Index.Segment> dead =
        index.segments().stream().filter(segment -> !live.contains(segment.path())).toList();
    List<FileSlice> rows =
        FileSlice.totalRows(coverage.uncovered()) < leastRows ? List.of() : coverage.uncovered();
    if (rows.isEmpty() && dead.isEmpty()) {
      return new IndexChange(index, IndexChange.Action.UNCHANGED, 0);
    }
    return build(
        index, rows, IndexChange.Action.BUILT, (state, built) -> merge(state, built, dead));
  }

  IndexChange rebuild(Index index) {
    List<FileSlice> rows = Coverage.of(List.of(), table.refresh().dataFiles()).uncovered();
    return build(
        index.withContent(Map.of(), List.of()),
        rows,
        IndexChange.Action.REBUILT,
        (state, built) -> {
          Index current = stillActive(state, built);
          return state.with(built).superseding(current.segments(), System.currentTimeMillis());
        });
  }

  /** A racing build may have covered the same rows; {@link Coverage} serves each row once. */
  private static IndexState merge(IndexState state, Index built, List<Index.Segment> dead) {
    Index current = stillActive(state, built);
    Set<FileSlice> covered =
        current.segments().stream().flatMap(segment -> segment.slices().stream()).collect(toSet());
    Set<Index.Segment> unneeded = new HashSet<>(dead);
    built.segments().stream()
        .filter(segment -> covered.containsAll(segment.slices()))
        .forEach(unneeded::add);
    List<Index.Segment> all =
        Stream.concat(current.segments().stream(), built.segments().stream()).toList();
    return state
        .with(
            current.withContent(
                current.learnt().isEmpty() ? built.learnt() : current.learnt(),
                all.stream().filter(segment -> !unneeded.contains(segment)).toList()))
        .superseding(all.stream().filter(unneeded::contains).toList(), System.currentTimeMillis());
  }

  private static Index stillActive(IndexState state, Index index) {
    return state
        .activeWithId(index.id())
        .orElseThrow(
            () ->
                new IllegalStateException(
                    "The index "
                        + index.name()
                        + " was dropped while it was being built. Restore it, and build it again"));
  }

  /** {@code commit} gets the latest state, and the index holding only the new segments. */
  private IndexChange build(
      Index index,
      List<FileSlice> rows,
      IndexChange.Action action,
      BiFunction<IndexState, Index, IndexState> commit) {
    String folder = store.newBuildFolder(index);
    boolean mayBeCommitted = false;
    try {
      Index built =
          rows.isEmpty()
              ? index.withContent(index.learnt(), List.of())
              : buildSegments(index, rows, folder);
      // Fails if the table was dropped or replaced meanwhile.
      table.refresh();
      IndexState state = store.update(latest -> commit.apply(latest, built));
      mayBeCommitted = true;
      return new IndexChange(stillActive(state, index), action, FileSlice.totalRows(rows));
    } catch (CommitStateUnknownException e) {
      mayBeCommitted = true;
      throw e;
    } finally {
      if (!mayBeCommitted) {
        store.discardBuild(folder);
      }
    }
  }

  private Index buildSegments(Index index, List<FileSlice> rows, String folder) {
    IndexKind kind = IndexKinds.of(index.algorithm());
    List<TableField> columns = index.columns(table.schema());
    if (columns.isEmpty()) {
      throw new IllegalStateException(
          "The table no longer has the columns of the index " + index.name() + ". Drop the index");
    }
    IndexKind.BuildPlan plan = kind.plan(index, columns, rows);
    return index.withContent(plan.learnt(), SegmentBuildJob.run(index, plan, rows, folder));
  }
}
