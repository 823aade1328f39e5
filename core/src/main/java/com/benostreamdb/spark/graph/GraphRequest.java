package com.benostreamdb.spark.graph;

import com.benostreamdb.spark.api.GraphQuery;
import com.benostreamdb.spark.api.GraphQuestion;
import com.benostreamdb.spark.config.NativeMemory;
import com.benostreamdb.spark.config.SessionSettings;
import com.benostreamdb.spark.retrieval.Operation;
import com.benostreamdb.spark.task.Executors;
import java.util.Locale;
import java.util.Optional;
import org.apache.spark.SparkContext;

/**
 * A question as it was asked. The arguments are the two ends.
 *
 * @param residence absent for the mode {@code auto}
 */
public record GraphRequest(
    GraphQuestion question,
    NodeIds ids,
    GraphQuery.Direction direction,
    boolean undirected,
    Optional<GraphQuery.Residence> residence)
    implements Operation.Request {
  /** Whether Spark's jobs have to do the work for a graph of this size. */
  public boolean outgrowsOneTask(long edges) {
    return residence.isEmpty() && edges > SessionSettings.GRAPH_LOCAL_EDGES.current();
  }

  GraphQuery query(SparkContext context) {
    return new GraphQuery(
        question,
        ids.areTexts(),
        direction,
        undirected,
        residence.orElse(GraphQuery.Residence.CACHED),
        NativeMemory.forTask(SessionSettings.GRAPH_MEMORY),
        Executors.threadsFor(1, context));
  }

  /** Whether it visits only what its seeds lead to. */
  public boolean isTraversal() {
    return !(question instanceof GraphQuestion.PageRank
        || question instanceof GraphQuestion.Components
        || question instanceof GraphQuestion.LabelPropagation
        || question instanceof GraphQuestion.Triangles);
  }

  @Override
  public String name() {
    return "Graph";
  }

  @Override
  public String describe() {
    return "graph=["
        + question.getClass().getSimpleName()
        + ", direction="
        + direction.name().toLowerCase(Locale.ROOT)
        + ", mode="
        + residence.map(mode -> mode.name().toLowerCase(Locale.ROOT)).orElse("auto")
        + "]";
  }

  @Override
  public long expectedRows() {
    return 1;
  }
}
