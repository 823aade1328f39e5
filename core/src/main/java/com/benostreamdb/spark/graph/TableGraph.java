package com.benostreamdb.spark.graph;

import com.benostreamdb.spark.api.GraphQuery;
import com.benostreamdb.spark.api.GraphQuestion;
import com.benostreamdb.spark.jni.NativeEngine;
import com.benostreamdb.spark.plan.Plans;
import com.benostreamdb.spark.retrieval.Batches;
import com.benostreamdb.spark.retrieval.Operation;
import com.benostreamdb.spark.retrieval.SearchCounters;
import com.benostreamdb.spark.retrieval.SearchExec;
import com.benostreamdb.spark.retrieval.TablePart;
import com.benostreamdb.spark.retrieval.TableRead;
import com.benostreamdb.spark.scan.ScanPartition;
import com.benostreamdb.spark.search.IndexChoice;
import com.benostreamdb.spark.task.SparkTaskMonitor;
import com.benostreamdb.spark.task.TaskRdd;
import java.util.List;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Expression;

/**
 * Answers from a table that the tasks read themselves. The argument is the residual filter.
 *
 * @param parts one, unless the traversal {@code isSpread} over Spark's jobs
 */
public record TableGraph(
    GraphRequest request,
    TableRead read,
    GraphQuery.Endpoints ends,
    IndexChoice choice,
    List<ScanPartition> parts,
    boolean isSpread,
    long edges)
    implements Operation.Step {
  private static final int USUAL_PATH_NODES = 16;

  @Override
  public String name() {
    return "BenoStreamGraph";
  }

  @Override
  public String describe() {
    return choice.describe()
        + ", "
        + request.describe()
        + (isSpread ? ", distributed" : "")
        + read.filterLabel();
  }

  @Override
  public long expectedRows() {
    return request.question() instanceof GraphQuestion.ShortestPath
        ? USUAL_PATH_NODES
        : Math.max(1, edges);
  }

  @Override
  public RDD<InternalRow> run(SearchExec node) {
    GraphQuery query = request.query(node.sparkContext());
    Expression residual = node.arguments().get(0);
    if (isSpread) {
      SpreadEdges segments =
          new SpreadEdges.InSegments(
              TablePart.of(node.sparkContext(), read, residual, parts),
              ends,
              query,
              request.ids(),
              node.counters());
      return Batches.unsafe(new SpreadTraversals(segments, query, node).answer(), node);
    }
    // The task cannot take this record along.
    GraphQuery.Endpoints columns = ends;
    SearchCounters counters = node.counters();
    List<Expression> output = Plans.byPosition(node.columns());
    return TaskRdd.<TablePart, InternalRow>of(
            node.sparkContext(),
            TablePart.listOf(read, residual, parts),
            part ->
                Batches.unsafe(
                    counters.rowsOf(
                        NativeEngine.get()
                            .askGraph(
                                part.passing(counters), columns, query, SparkTaskMonitor.silent()),
                        query.output()),
                    output))
        .rdd();
  }
}
