package com.benostreamdb.spark.scan;

import com.benostreamdb.spark.api.Predicate;
import com.benostreamdb.spark.api.VectorQuery;
import com.benostreamdb.spark.config.SessionSettings;
import com.benostreamdb.spark.index.Index;
import com.benostreamdb.spark.types.EngineTypes;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.types.TypeUtil;
import org.apache.spark.sql.connector.metric.CustomMetric;
import org.apache.spark.sql.connector.metric.CustomTaskMetric;
import org.apache.spark.sql.connector.read.Batch;
import org.apache.spark.sql.connector.read.InputPartition;
import org.apache.spark.sql.connector.read.PartitionReaderFactory;
import org.apache.spark.sql.connector.read.Scan;
import org.apache.spark.sql.connector.read.Statistics;
import org.apache.spark.sql.connector.read.SupportsReportStatistics;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** A read of one snapshot, with everything that was pushed into it. */
final class TableScan implements Scan, Batch, SupportsReportStatistics {
  /** Spark reuses the results of equal scans, so this holds all that decides the rows. */
  private record Identity(
      String table,
      Optional<Long> snapshot,
      StructType columns,
      @Nullable Predicate filter,
      Optional<VectorQuery> query,
      Optional<String> index) {}

  private record Estimate(OptionalLong sizeInBytes, OptionalLong numRows) implements Statistics {}

  private final ScanPlan plan;
  private final Identity identity;
  private final String description;

  TableScan(ScanPlan plan, StructType columns, String description) {
    this.plan = plan;
    this.description = description;
    this.identity =
        new Identity(
            plan.table().uuid(),
            plan.table().snapshotId(),
            columns,
            plan.filter(),
            plan.query(),
            plan.index().map(Index::id));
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
  public InputPartition[] planInputPartitions() {
    return plan.partitions().toArray(InputPartition[]::new);
  }

  @Override
  public PartitionReaderFactory createReaderFactory() {
    return new BatchReaderFactory(
        EngineTypes.project(plan.table().schema().asStruct(), readSchema()),
        plan.filter(),
        plan.query().orElse(null),
        SessionSettings.CACHE_SIZE.current());
  }

  /** Spark's own size for a row takes an array to have one element, so stored sizes count too. */
  @Override
  public Statistics estimateStatistics() {
    long stored = plan.files().stream().mapToLong(DataFile::recordCount).sum();
    Set<Integer> read =
        TypeUtil.getProjectedIds(plan.table().schema().select(readSchema().fieldNames()));
    long storedBytes =
        plan.files().stream()
            .mapToLong(
                file ->
                    file.columnSizes() == null
                        ? file.fileSizeInBytes()
                        : read.stream()
                            .mapToLong(id -> file.columnSizes().getOrDefault(id, 0L))
                            .sum())
            .sum();
    long rowBytes =
        Math.max(storedBytes / Math.max(1, stored), Math.max(1, readSchema().defaultSize()));
    long rows =
        plan.query()
            .map(query -> Math.min(stored, (long) query.k() * plan.partitions().size()))
            .orElse(stored);
    return new Estimate(OptionalLong.of(rows * rowBytes), OptionalLong.of(rows));
  }

  @Override
  public CustomMetric[] supportedCustomMetrics() {
    return ScanCounters.declared();
  }

  @Override
  public CustomTaskMetric[] reportDriverMetrics() {
    return ScanCounters.ofDriver(plan.table().dataFiles().size() - plan.files().size());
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
