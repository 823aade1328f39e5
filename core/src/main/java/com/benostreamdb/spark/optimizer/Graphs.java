package com.benostreamdb.spark.optimizer;

import com.benostreamdb.spark.api.GraphQuery;
import com.benostreamdb.spark.graph.GraphRequest;
import com.benostreamdb.spark.graph.RowGraph;
import com.benostreamdb.spark.graph.TableGraph;
import com.benostreamdb.spark.index.CsrKind;
import com.benostreamdb.spark.plan.Nodes;
import com.benostreamdb.spark.plan.Selection;
import com.benostreamdb.spark.retrieval.SearchNode;
import com.benostreamdb.spark.scan.ScanPartition;
import com.benostreamdb.spark.scan.TableScan;
import com.benostreamdb.spark.search.IndexChoice;
import com.benostreamdb.spark.types.ColumnNames;
import com.benostreamdb.spark.types.TableField;
import java.util.List;
import java.util.Set;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.types.DataTypes;

/**
 * Plans a question about a graph: on the table itself if the engine can read it, and else on its
 * rows.
 */
record Graphs(SearchNode node, GraphRequest request, LogicalPlan query) {
  LogicalPlan plan() {
    Selection selection = Selection.of(node.inputs().get(0));
    List<Expression> ends = node.arguments().stream().map(selection::inline).toList();
    List<Attribute> wanted = node.arguments().stream().map(Attribute.class::cast).toList();
    TableInput input = TableInput.of(selection, ends, wanted, query).orElse(null);
    if (input == null) {
      return onRows(TableInput.NOT_A_TABLE);
    }
    List<TableField> columns = ends.stream().flatMap(end -> input.field(end).stream()).toList();
    if (columns.size() < ends.size()) {
      return onRows("the endpoints are computed");
    }
    List<Integer> ids = columns.stream().map(TableField::id).toList();
    IndexChoice choice =
        IndexChoice.firstOf(
            input.indexes().stream()
                .filter(
                    index ->
                        index.algorithm().equals(CsrKind.ALGORITHM)
                            && Set.copyOf(index.fieldIds()).equals(Set.copyOf(ids))),
            ColumnNames.toList(columns) + " have no csr_graph index");
    if (input.isForeign() && choice.index().isEmpty()) {
      return onRows(choice.whyNone());
    }
    TableInput.Pushed pushed = input.push(wanted, /* keepsFilter= */ false);
    TableScan scan = pushed.read().scan();
    long edges = scan.estimateStatistics().rows();
    boolean isSpread = request.outgrowsOneTask(edges);
    if (isSpread && (!request.isTraversal() || choice.index().isEmpty())) {
      return onRows(request.isTraversal() ? choice.whyNone() : "the graph outgrows one executor");
    }
    boolean reversed = choice.index().filter(index -> !index.fieldIds().equals(ids)).isPresent();
    GraphQuery.Endpoints stored =
        new GraphQuery.Endpoints(
            List.of(columns.get(reversed ? 1 : 0).ref(), columns.get(reversed ? 0 : 1).ref()),
            reversed);
    List<ScanPartition> parts =
        isSpread ? scan.tasks(choice.index()) : List.of(scan.wholeTask(choice.index()));
    return SearchNode.of(
        new TableGraph(request, pushed.read(), stored, choice, parts, isSpread, edges),
        List.of(),
        List.of(pushed.bound()),
        node.columns());
  }

  private LogicalPlan onRows(String whyNoIndex) {
    List<Alias> ends =
        node.arguments().stream()
            .map(
                end ->
                    Nodes.alias(
                        request.ids().areTexts() ? end : Nodes.cast(end, DataTypes.LongType),
                        "end"))
            .toList();
    return SearchNode.of(
        new RowGraph(request, whyNoIndex),
        List.of(Nodes.project(ends, node.inputs().get(0))),
        ends.stream().<Expression>map(Alias::toAttribute).toList(),
        node.columns());
  }
}
