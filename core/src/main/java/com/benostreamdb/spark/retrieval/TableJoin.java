package com.benostreamdb.spark.retrieval;

import com.benostreamdb.spark.api.BatchReader;
import com.benostreamdb.spark.api.Column;
import com.benostreamdb.spark.api.JoinQuery;
import com.benostreamdb.spark.gpu.DeviceWork;
import com.benostreamdb.spark.jni.NativeEngine;
import com.benostreamdb.spark.scan.ScanPartition;
import com.benostreamdb.spark.search.Target;
import com.benostreamdb.spark.task.SparkTaskMonitor;
import java.util.List;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Expression;

/**
 * Joins each batch of queries with each part of a table, which the task reads itself. The second
 * argument is the residual filter.
 */
public record TableJoin(
    JoinPairs pairs, TableRead read, Target.Dense target, List<ScanPartition> parts)
    implements Operation.Step {
  @Override
  public String name() {
    return "BenoStreamTableJoin";
  }

  @Override
  public String describe() {
    return target.describe(pairs.join().k()) + read.filterLabel();
  }

  @Override
  public long expectedRows() {
    return (long) pairs.join().k() * Math.max(1, parts.size());
  }

  @Override
  public boolean usesDevices() {
    return true;
  }

  @Override
  public RDD<InternalRow> run(SearchExec node) {
    var size = read.scan().estimateStatistics();
    long rowBytes = size.bytes() / Math.max(1, size.rows());
    List<Column> answer = JoinQuery.output(read.columns());
    List<Expression> output = pairs.output(node.columns(), answer.size());
    SearchCounters counters = node.counters();
    DeviceWork devices = node.deviceWork(pairs.gpu());
    // The tasks cannot take this record along.
    JoinPairs join = pairs;
    return pairs
        .queries(node, parts.size(), rowBytes)
        .cartesian(TablePart.of(node.sparkContext(), read, node.arguments().get(1), parts))
        .flatMap(
            both -> {
              try (VectorSchemaRoot vectors =
                  JoinPairs.vectors(both._1(), join.queryColumns(), join.join().queries())) {
                BatchReader neighbors =
                    join.open(
                        devices,
                        query ->
                            NativeEngine.get()
                                .join(
                                    both._2().passing(counters),
                                    query,
                                    vectors,
                                    SparkTaskMonitor.silent()));
                return join.rows(
                    both._1(), counters.rowsOf(neighbors, answer), answer.size(), output);
              }
            })
        .rdd();
  }
}
