package com.benostreamdb.spark.scan;

import com.benostreamdb.spark.api.Predicate;
import com.benostreamdb.spark.api.VectorQuery;
import com.benostreamdb.spark.config.SessionSettings;
import com.benostreamdb.spark.iceberg.FilePruner;
import com.benostreamdb.spark.iceberg.IcebergTable;
import com.benostreamdb.spark.index.Index;
import com.benostreamdb.spark.search.VectorSearch;
import com.benostreamdb.spark.types.EngineTypes;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.types.TypeUtil;
import org.apache.spark.sql.connector.metric.CustomMetric;
import org.apache.spark.sql.connector.metric.CustomTaskMetric;
import org.apache.spark.sql.connector.read.Batch;
import org.apache.spark.sql.connector.read.InputPartition;
import org.apache.spark.sql.connector.read.PartitionReaderFactory;
import org.apache.spark.sql.connector.read.Statistics;
import org.apache.spark.sql.connector.read.SupportsReportStatistics;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** A read of one snapshot, with everything that was pushed into it. */
final class TableScan
    implements org.apache.spark.sql.connector.read.Scan, Batch, SupportsReportStatistics {
  /** Spark reuses the results of equal scans, so this holds all that decides the rows. */
  private record Identity(
      String table,
      Optional<Long> snapshot,
      StructType columns,
      @Nullable Predicate filter,
      Optional<VectorQuery> query,
      Optional<String> index) {}

  private record Estimate(OptionalLong sizeInBytes, OptionalLong numRows) implements Statistics {}

  private final IcebergTable table;
  private final Identity identity;
  private final Optional<VectorSearch> search;
  private final String description;
  private final List<DataFile> files;
  private InputPartition @Nullable [] partitions;

  TableScan(
      IcebergTable table,
      StructType columns,
      @Nullable Predicate filter,
      Optional<VectorSearch> search,
      String description) {
    this.table = table;
    this.search = search;
    this.description = description;
    this.files = FilePruner.matching(table, filter);
    this.identity =
        new Identity(
            table.uuid(),
            Optional.ofNullable(table.metadata().currentSnapshot()).map(Snapshot::snapshotId),
            columns,
            filter,
            search.map(VectorSearch::query),
            search.flatMap(VectorSearch::index).map(Index::id));
  }

  @Override
  public StructType readSchema() {
    return identity.columns();
  }

  @Override
  public String description() {
    return description;
  }

  @Override
  public Batch toBatch() {
    return this;
  }

  @Override
  public synchronized InputPartition[] planInputPartitions() {
    if (partitions == null) {
      partitions =
          ScanPartitions.plan(files, search.flatMap(VectorSearch::index))
              .toArray(InputPartition[]::new);
    }
    return partitions.clone();
  }

  @Override
  public PartitionReaderFactory createReaderFactory() {
    return new BatchReaderFactory(
        EngineTypes.project(table.schema().asStruct(), readSchema()),
        identity.filter(),
        identity.query().orElse(null),
        SessionSettings.CACHE_SIZE.current());
  }

  /** Spark's own size for a row takes an array to have one element, so stored sizes count too. */
  @Override
  public Statistics estimateStatistics() {
    long rows = files.stream().mapToLong(DataFile::recordCount).sum();
    Set<Integer> read = TypeUtil.getProjectedIds(table.schema().select(readSchema().fieldNames()));
    long stored =
        files.stream()
            .mapToLong(
                file ->
                    file.columnSizes() == null
                        ? file.fileSizeInBytes()
                        : read.stream()
                            .mapToLong(id -> file.columnSizes().getOrDefault(id, 0L))
                            .sum())
            .sum();
    return new Estimate(
        OptionalLong.of(Math.max(stored, rows * Math.max(1, readSchema().defaultSize()))),
        OptionalLong.of(rows));
  }

  @Override
  public CustomMetric[] supportedCustomMetrics() {
    return ScanCounters.declared();
  }

  @Override
  public CustomTaskMetric[] reportDriverMetrics() {
    return ScanCounters.ofDriver(table.dataFiles().size() - files.size());
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof TableScan scan && identity.equals(scan.identity);
  }

  @Override
  public int hashCode() {
    return identity.hashCode();
  }
}
