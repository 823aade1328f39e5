package com.benostreamdb.spark.retrieval;

import com.benostreamdb.spark.api.Column;
import com.benostreamdb.spark.api.ColumnType;
import com.benostreamdb.spark.api.JoinQuery;
import com.benostreamdb.spark.config.MetricNames;
import com.benostreamdb.spark.gpu.DeviceWork;
import com.benostreamdb.spark.jni.NativeEngine;
import com.benostreamdb.spark.search.IndexChoice;
import com.benostreamdb.spark.task.SparkTaskMonitor;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.iceberg.relocated.com.google.common.collect.Iterators;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.JoinedRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;

/**
 * Joins each batch of queries with each block of any other input, exactly. The second argument is
 * that input's vector.
 */
public record BlockJoin(JoinPairs pairs, String whyNoIndex)
    implements Operation.Step, Serializable {
  private static final int BLOCK_ROWS = 1 << 18;

  @Override
  public String name() {
    return "BenoStreamBlockJoin";
  }

  @Override
  public String describe() {
    return IndexChoice.none(whyNoIndex).describe()
        + ", nearest=["
        + pairs.join().field().column().name()
        + ", metric="
        + MetricNames.of(pairs.join().metric())
        + ", k="
        + pairs.join().k()
        + "]";
  }

  @Override
  public boolean isOuter() {
    return pairs.isOuter();
  }

  @Override
  public long expectedRows() {
    return pairs.join().k();
  }

  @Override
  public boolean usesDevices() {
    return true;
  }

  @Override
  public RDD<InternalRow> run(SearchExec node) {
    List<Expression> read =
        new ArrayList<>(node.columns().subList(pairs.queryColumns(), node.columns().size() - 1));
    read.add(node.arguments().get(1));
    int width = read.size();
    JavaRDD<UnsafeRow> rows = Batches.select(node.input(1), read);
    int parts = Math.max(1, rows.getNumPartitions());
    // A part without rows still has a block, in which an outer join gives its rows of nulls.
    JavaRDD<List<UnsafeRow>> blocks =
        Batches.shuffle(rows, width, parts)
            .mapPartitions(
                ofTask ->
                    ofTask.hasNext()
                        ? Batches.split(ofTask, BLOCK_ROWS)
                        : Iterators.singletonIterator(List.<UnsafeRow>of()));
    List<Column> answer =
        JoinQuery.output(List.of(new Column(0, "number", false, ColumnType.Primitive.INT)));
    List<Expression> output = pairs.output(node.columns(), width + answer.size());
    SearchCounters counters = node.counters();
    DeviceWork devices = node.deviceWork(pairs.gpu());
    return pairs
        .queries(node, parts, 0)
        .cartesian(blocks)
        .flatMap(
            both -> {
              List<UnsafeRow> block = both._2();
              try (VectorSchemaRoot queries =
                      JoinPairs.vectors(both._1(), pairs.queryColumns(), pairs.join().queries());
                  VectorSchemaRoot vectors =
                      JoinPairs.vectors(block, width - 1, pairs.join().field().column())) {
                Iterator<InternalRow> found =
                    counters.rowsOf(
                        pairs.open(
                            devices,
                            join ->
                                NativeEngine.get()
                                    .join(vectors, join, queries, SparkTaskMonitor.silent())),
                        answer);
                return pairs.rows(
                    both._1(),
                    Iterators.transform(
                        found, pair -> new JoinedRow(block.get(pair.getInt(0)), pair)),
                    width + answer.size(),
                    output);
              }
            })
        .rdd();
  }
}
