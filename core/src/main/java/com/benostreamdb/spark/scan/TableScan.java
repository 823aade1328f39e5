package com.benostreamdb.spark.scan;

import com.benostreamdb.spark.api.Column;
import com.benostreamdb.spark.api.Grouping;
import com.benostreamdb.spark.api.Predicate;
import com.benostreamdb.spark.api.Ranking;
import com.benostreamdb.spark.api.Top;
import com.benostreamdb.spark.iceberg.IcebergTable;
import com.benostreamdb.spark.iceberg.LiveFile;
import com.benostreamdb.spark.iceberg.RowFields;
import com.benostreamdb.spark.index.Index;
import com.benostreamdb.spark.lookup.Condition;
import com.benostreamdb.spark.search.PushedSearch;
import com.benostreamdb.spark.types.EngineTypes;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import org.apache.iceberg.types.TypeUtil;
import org.apache.spark.sql.connector.metric.CustomMetric;
import org.apache.spark.sql.connector.metric.CustomTaskMetric;
import org.apache.spark.sql.connector.read.Batch;
import org.apache.spark.sql.connector.read.InputPartition;
import org.apache.spark.sql.connector.read.Scan;
import org.apache.spark.sql.connector.read.SupportsReportStatistics;
import org.apache.spark.sql.connector.read.streaming.MicroBatchStream;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** A read of one snapshot, with everything that was pushed into it. */
public class TableScan implements Scan, Batch, SupportsReportStatistics {
  /** Spark reuses the results of equal scans, so this holds all that decides the rows. */
  private record Identity(
      String table,
      Optional<Long> snapshot,
      List<LiveFile> files,
      List<Column> columns,
      Optional<Grouping> grouping,
      List<Predicate> filters,
      Condition implied,
      OptionalInt limit,
      Optional<Ranking> ranking,
      Optional<Top> top,
      Optional<String> index) {}

  private final ScanPlan plan;
  private final StructType columns;
  private final Identity identity;
  private final String description;

  TableScan(ScanPlan plan, StructType columns, String description) {
    this(
        plan,
        columns,
        EngineTypes.project(
            RowFields.after(plan.request().table().schema(), RowFields.of(plan.request().table())),
            columns),
        Optional.empty(),
        description);
  }

  TableScan(ScanPlan plan, GroupedColumns grouped, String description) {
    this(plan, grouped.schema(), grouped.read(), Optional.of(grouped.grouping()), description);
  }

  private TableScan(
      ScanPlan plan,
      StructType columns,
      List<Column> read,
      Optional<Grouping> grouping,
      String description) {

    this.plan = plan;
    this.columns = columns;
    this.description = description;
    ScanPlan.Request request = plan.request();
    IcebergTable table = request.table();
    this.identity =
        new Identity(
            table.uuid(),
            table.snapshotId(),
            request.candidates(),
            read,
            grouping,
            request.filters(),
            request.implied(),
            request.limit(),
            request.search().map(PushedSearch::ranking),
            plan.top(),
            request.index().map(Index::id));
  }

  /** Whether an index serves the scan's filter or order. */
  public boolean usesIndex() {
    return plan.request().index().isPresent() || !plan.lookup().indexes().isEmpty();
  }

  /** Why none does. */
  public String whyNoIndex() {
    return ScanLabel.reason(plan);
  }

  /** The scalar indexes that serve its filter. */
  public List<String> lookups() {
    return plan.lookup().indexes();
  }

  /** Tasks that search the scan's rows, through the index as far as it covers them. */
  public List<ScanPartition> tasks(Optional<Index> index) {
    return new ScanPartitions(plan.request(), plan.files(), plan.lookup())
        .divide(plan.rows(), index);
  }

  /** One task for all of them. */
  public ScanPartition wholeTask(Optional<Index> index) {
    return new ScanPartitions(plan.request(), plan.files(), plan.lookup())
        .whole(plan.rows(), index);
  }

  /** As {@link #tasks}, with the files in which no row passes the filter. */
  public List<ScanPartition> unprunedTasks(Optional<Index> index) {
    List<LiveFile> all = plan.request().candidates();
    return new ScanPartitions(plan.request(), all, plan.lookup().withoutShares())
        .divide(all.stream().map(LiveFile::rows).toList(), index);
  }

  public IcebergTable table() {
    return plan.request().table();
  }

  /** The plan that runs. */
  ScanPlan plan() {
    return plan;
  }

  @Override
  public StructType readSchema() {
    return columns;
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
  public MicroBatchStream toMicroBatchStream(String checkpoint) {
    return plan.request().stream().open(columns, plan.request().filter());
  }

  @Override
  public InputPartition[] planInputPartitions() {
    return plan().partitions().toArray(InputPartition[]::new);
  }

  @Override
  public BatchReaderFactory createReaderFactory() {
    return new BatchReaderFactory(
        identity.columns(),
        identity.grouping().orElse(null),
        identity.ranking().orElse(null),
        plan.top().orElse(null));
  }

  /** Spark's own size for a row takes an array to have one element, so stored sizes count too. */
  @Override
  public ScanSize estimateStatistics() {
    long stored = plan.files().stream().mapToLong(file -> file.data().recordCount()).sum();
    long live =
        plan.files().stream()
            .mapToLong(
                file ->
                    (long)
                        Math.ceil(
                            plan.lookup().shareOf(file.data().location())
                                * file.liveRows().orElse(file.data().recordCount())))
            .sum();
    Set<Integer> read =
        TypeUtil.getProjectedIds(plan.request().table().schema().select(columns.fieldNames()));
    long storedBytes =
        plan.files().stream()
            .map(LiveFile::data)
            .mapToLong(
                file ->
                    file.columnSizes() == null
                        ? file.fileSizeInBytes()
                        : read.stream()
                            .mapToLong(id -> file.columnSizes().getOrDefault(id, 0L))
                            .sum())
            .sum();
    long rowBytes = Math.max(storedBytes / Math.max(1, stored), Math.max(1, columns.defaultSize()));
    long rows =
        plan.top()
            .map(top -> Math.min(live, (long) top.k() * plan.partitions().size()))
            .orElse(live);
    return new ScanSize(rows * rowBytes, rows);
  }

  @Override
  public CustomMetric[] supportedCustomMetrics() {
    return ScanCounters.declared();
  }

  @Override
  public CustomTaskMetric[] reportDriverMetrics() {
    return ScanCounters.ofDriver(plan.request().candidates(), plan().files());
  }

  @Override
  public final boolean equals(@Nullable Object other) {
    return other instanceof TableScan scan && identity.equals(scan.identity);
  }

  @Override
  public final int hashCode() {
    return Objects.hash(identity.table(), identity.snapshot(), identity.filters());
  }
}
