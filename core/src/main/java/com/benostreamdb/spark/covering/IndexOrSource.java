package com.benostreamdb.spark.covering;

import com.benostreamdb.spark.iceberg.LiveFile;
import com.benostreamdb.spark.index.Index;
import com.benostreamdb.spark.plan.Nodes;
import com.benostreamdb.spark.plan.Plans;
import com.benostreamdb.spark.retrieval.Operation;
import com.benostreamdb.spark.retrieval.SearchExec;
import com.benostreamdb.spark.retrieval.SearchNode;
import com.benostreamdb.spark.shim.Shims;
import com.benostreamdb.spark.storage.VersionedLog;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.RowToColumnarExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;

/**
 * Passes on the scan of an index, or reads the source instead if the index has lost files since the
 * query was planned.
 */
final class IndexOrSource implements Operation.ColumnarStep {
  /** A query that runs as it is planned does not ask a remote store about each part again. */
  private static final long FRESH_NANOS = TimeUnit.SECONDS.toNanos(1);

  private final CoveringIndex index;
  private final Map<Index.Segment, List<Index.Part>> parts;
  private final List<String> columns;
  private final Supplier<List<LiveFile>> sourceFiles;
  private final boolean inBuckets;
  private final SparkSession session = SparkSession.active();
  private final long plannedNanos = System.nanoTime();
  private final long commitsBefore = VersionedLog.commitsOfThisProcess();

  /** {@code inBuckets} says that the query needs a sorted partition for each bucket. */
  IndexOrSource(
      CoveringIndex index,
      Map<Index.Segment, List<Index.Part>> parts,
      List<String> columns,
      Supplier<List<LiveFile>> sourceFiles,
      boolean inBuckets) {
    this.index = index;
    this.parts = parts;
    this.columns = columns;
    this.sourceFiles = sourceFiles;
    this.inBuckets = inBuckets;
  }

  /** The scan's output begins with the columns. */
  LogicalPlan over(LogicalPlan scan) {
    List<Attribute> scanned = Plans.outputOf(scan);
    List<Attribute> output = scanned.subList(0, columns.size());
    return SearchNode.of(
        this,
        List.of(output.size() == scanned.size() ? scan : Nodes.project(output, scan)),
        List.of(),
        output);
  }

  @Override
  public String name() {
    return "IndexOrSource";
  }

  @Override
  public String describe() {
    return "";
  }

  @Override
  public long expectedRows() {
    return 1;
  }

  @Override
  public RDD<InternalRow> run(SearchExec node) {
    return isIndexWhole() ? node.input(0).execute() : keepingBuckets(planSource(node).execute());
  }

  @Override
  public RDD<ColumnarBatch> runColumnar(SearchExec node) {
    return isIndexWhole()
        ? node.input(0).executeColumnar()
        : keepingBuckets(new RowToColumnarExec(planSource(node)).executeColumnar());
  }

  private boolean isIndexWhole() {
    boolean isFresh =
        System.nanoTime() - plannedNanos < FRESH_NANOS
            && VersionedLog.commitsOfThisProcess() == commitsBefore;
    return parts.entrySet().stream()
        .allMatch(
            segment ->
                (isFresh && !segment.getKey().path().startsWith("file:"))
                    || PartChecks.areWhole(segment.getKey(), segment.getValue()));
  }

  private SparkPlan planSource(SearchExec node) {
    LogicalPlan source = index.sourceRows(sourceFiles.get());
    List<Expression> values = new ArrayList<>();
    for (int at = 0; at < columns.size(); at++) {
      Attribute stored = CoveringIndex.columnOf(source, columns.get(at));
      values.add(Nodes.alias(Nodes.cast(stored, node.columns().get(at).dataType()), "c" + at));
    }
    Dataset<Row> rows = Shims.get().toDataFrame(session, Nodes.project(values, source));
    if (inBuckets) {
      Column[] keys =
          index.keyNames().stream()
              .map(key -> functions.col("c" + columns.indexOf(key)))
              .toArray(Column[]::new);
      rows = rows.repartition(index.buckets(), keys).sortWithinPartitions(keys);
    }
    return rows.queryExecution().executedPlan();
  }

  /** Spark takes the place of a shuffle that turned out empty. */
  private <T> RDD<T> keepingBuckets(RDD<T> rows) {
    return inBuckets && rows.getNumPartitions() == 0
        ? JavaSparkContext.fromSparkContext(session.sparkContext())
            .parallelize(new ArrayList<T>(), index.buckets())
            .rdd()
        : rows;
  }

  /** The scans below two of them say the rest. */
  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof IndexOrSource that && inBuckets == that.inBuckets;
  }

  @Override
  public int hashCode() {
    return Boolean.hashCode(inBuckets);
  }
}
