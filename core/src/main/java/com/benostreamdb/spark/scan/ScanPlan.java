package com.benostreamdb.spark.scan;

import com.benostreamdb.spark.api.FileSlice;
import com.benostreamdb.spark.api.Predicate;
import com.benostreamdb.spark.api.Top;
import com.benostreamdb.spark.iceberg.FilePruner;
import com.benostreamdb.spark.iceberg.IcebergTable;
import com.benostreamdb.spark.iceberg.LiveFile;
import com.benostreamdb.spark.index.Index;
import com.benostreamdb.spark.lookup.Condition;
import com.benostreamdb.spark.lookup.LookupPlan;
import com.benostreamdb.spark.lookup.LookupPlanner;
import com.benostreamdb.spark.search.PushedSearch;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.Stream;

/** The files that a read needs, and its tasks. */
record ScanPlan(
    Request request,
    List<LiveFile> files,
    LookupPlan lookup,
    Optional<Top> top,
    List<FileSlice> rows,
    List<ScanPartition> partitions) {

  /**
   * What was pushed into a read of the {@code candidates}.
   *
   * @param implied holds for every row that Spark's own filter will keep
   */
  record Request(
      IcebergTable table,
      List<LiveFile> candidates,
      List<Predicate> filters,
      Condition implied,
      List<Index> indexes,
      Optional<PushedSearch> search,
      OptionalInt limit,
      StreamOpener stream) {
    Optional<Predicate> filter() {
      return filters.isEmpty() ? Optional.empty() : Optional.of(new Predicate.And(filters));
    }

    Optional<Index> index() {
      return search.flatMap(pushed -> pushed.target().choice().index());
    }

    Request filteredBy(List<Predicate> more) {
      return new Request(
          table,
          candidates,
          Stream.concat(filters.stream(), more.stream()).toList(),
          implied,
          indexes,
          search,
          limit,
          stream);
    }

    List<LiveFile> matchingFiles() {
      return filter()
          .map(filter -> FilePruner.mayMatch(table, filter).keptOf(candidates))
          .orElse(candidates);
    }

    boolean passesEveryRowOf(List<LiveFile> files) {
      return filter()
          .map(filter -> FilePruner.mayNotMatch(table, filter).keptOf(files).isEmpty())
          .orElse(true);
    }
  }

  /**
   * A search that takes one task sorts its rows itself, which spares Spark a sort and the vectors.
   */
  static ScanPlan of(Request request) {
    List<LiveFile> matching = request.matchingFiles();
    List<FileSlice> enough =
        request.limit().isPresent() && request.passesEveryRowOf(matching)
            ? enoughFor(request.limit().getAsInt(), matching)
            : matching.stream().map(LiveFile::rows).toList();
    LookupPlan lookup =
        LookupPlanner.plan(
            request.table(),
            matching.subList(0, enough.size()),
            request.filters(),
            request.implied(),
            request.indexes());
    List<FileSlice> rows =
        enough.stream().filter(slice -> lookup.shareOf(slice.path()) > 0).toList();
    List<LiveFile> files =
        matching.stream()
            .limit(enough.size())
            .filter(file -> lookup.shareOf(file.data().location()) > 0)
            .toList();
    List<ScanPartition> partitions =
        new ScanPartitions(request, files, lookup).divide(rows, request.index());
    Optional<Top> top =
        request
            .search()
            .map(search -> partitions.size() == 1 ? search.top().sortedIfSmall() : search.top());
    return new ScanPlan(request, files, lookup, top, rows, partitions);
  }

  /** About how many rows the scalar indexes leave to be read. */
  long candidateRows() {
    return (long)
        rows.stream().mapToDouble(slice -> lookup.shareOf(slice.path()) * slice.rowCount()).sum();
  }

  /** Whether the scan gives exactly the rows of the ORDER BY and LIMIT, in order. */
  boolean isFinalAnswer() {
    return top.map(Top::sorted).orElse(false);
  }

  /** The first rows, of which at least {@code limit} are live if the files have that many. */
  private static List<FileSlice> enoughFor(int limit, List<LiveFile> files) {
    List<FileSlice> rows = new ArrayList<>();
    long missing = limit;
    for (int i = 0; i < files.size() && missing > 0; i++) {
      FileSlice all = files.get(i).rows();
      long surelyLive = files.get(i).liveRows().orElse(0);
      long taken = Math.min(missing, surelyLive);
      rows.add(all.withRows(0, taken + all.rowCount() - surelyLive));
      missing -= taken;
    }
    return rows;
  }
}
