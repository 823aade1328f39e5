package com.benostreamdb.spark.scan;

import com.benostreamdb.spark.api.Predicate;
import com.benostreamdb.spark.api.VectorQuery;
import com.benostreamdb.spark.iceberg.FilePruner;
import com.benostreamdb.spark.iceberg.IcebergTable;
import com.benostreamdb.spark.index.Index;
import com.benostreamdb.spark.search.VectorSearch;
import java.util.List;
import java.util.Optional;
import org.apache.iceberg.DataFile;
import org.jspecify.annotations.Nullable;

/** The files that a read needs, and its tasks. */
record ScanPlan(
    IcebergTable table,
    @Nullable Predicate filter,
    Optional<VectorQuery> query,
    Optional<Index> index,
    List<DataFile> files,
    List<ScanPartition> partitions) {
  /** A task holds this many rows in memory at most, to sort them. */
  private static final int MAX_SORTED_ROWS = 10_000;

  /**
   * A search that takes one task sorts its rows itself, which spares Spark a sort and the vectors.
   */
  static ScanPlan of(
      IcebergTable table, @Nullable Predicate filter, Optional<VectorSearch> search) {
    List<DataFile> files = FilePruner.matching(table, filter);
    Optional<Index> index = search.flatMap(VectorSearch::index);
    List<ScanPartition> partitions = ScanPartitions.plan(files, index);
    Optional<VectorQuery> query =
        search
            .map(VectorSearch::query)
            .map(
                asked ->
                    partitions.size() == 1 && !asked.keepTies() && asked.k() <= MAX_SORTED_ROWS
                        ? asked.nearestFirst()
                        : asked);
    return new ScanPlan(table, filter, query, index, files, partitions);
  }

  /** Whether the scan gives exactly the rows of the ORDER BY and LIMIT, in order. */
  boolean isFinalAnswer() {
    return query.map(VectorQuery::sorted).orElse(false);
  }
}
