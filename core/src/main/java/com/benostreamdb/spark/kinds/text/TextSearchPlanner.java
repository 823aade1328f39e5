package com.benostreamdb.spark.kinds.text;

import com.benostreamdb.spark.api.Top;
import com.benostreamdb.spark.common.Context;
import com.benostreamdb.spark.common.plan.Nodes;
import com.benostreamdb.spark.common.plan.Selection;
import com.benostreamdb.spark.common.types.TableField;
import com.benostreamdb.spark.index.FallbackReason;
import com.benostreamdb.spark.index.FallbackReason.Code;
import com.benostreamdb.spark.index.Index;
import com.benostreamdb.spark.read.operator.Input;
import com.benostreamdb.spark.read.operator.OperatorNode;
import com.benostreamdb.spark.read.scan.ScanPlan;
import com.benostreamdb.spark.read.search.Constant;
import com.benostreamdb.spark.read.search.Retriever;
import com.benostreamdb.spark.read.search.SearchPlan;
import com.benostreamdb.spark.read.search.TableInput;
import com.benostreamdb.spark.read.search.TableSearch;
import com.benostreamdb.spark.read.search.Target;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.UnsafeArrayData;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataTypes;

/**
 * Plans a text or hybrid search: in the engine for a table, and batch by batch for any other input.
 */
record TextSearchPlanner(TextSearchRequest request, List<Attribute> wanted, Candidates candidates) {
  LogicalPlan plan(Context context, LogicalPlan query) {
    Selection unfiltered = Selection.of(request.rows().logical());
    List<Expression> searched = request.values().ranked().stream().map(unfiltered::inline).toList();
    Selection selection = unfiltered.filteredBy(unfiltered.inline(request.values().passes()));
    // The statistics are those of all partitions.
    TableInput input =
        TableInput.of(context, selection, List.of(), searched, wanted, query).orElse(null);
    if (input == null) {
      return inRows(
          selection.conditions().stream().allMatch(Selection::canEvaluate)
              ? TableInput.NOT_A_TABLE
              : Code.NOT_ELIGIBLE_QUERY.because("only Spark can decide the filter"));
    }
    List<TableField> columns =
        searched.stream().flatMap(value -> input.field(value).stream()).toList();
    if (columns.size() < searched.size()) {
      return inRows(Code.NOT_ELIGIBLE_QUERY.because("the searched values are computed"));
    }
    if (!unfiltered.conditions().isEmpty()) {
      return inRows(
          Code.NOT_ELIGIBLE_QUERY.because(
              "a view's filter changes the statistics; give it as the option filter"));
    }
    List<Target> targets = targets(input, columns);
    return input.isWorthReading(targets)
        ? inTable(input.push(wanted, /* keepsFilter= */ false), targets)
        : inRows(
            targets.stream()
                .map(target -> target.choice().fallback())
                .reduce(FallbackReason::and)
                .orElseThrow());
  }

  private List<Target> targets(TableInput input, List<TableField> columns) {
    List<Index> indexes = input.indexes();
    Schema schema = input.table().schema();
    List<Target> targets =
        new ArrayList<>(List.of(TextTarget.of(columns.get(0), search().query(), indexes, schema)));
    search()
        .hybrid()
        .ifPresent(
            hybrid ->
                targets.add(
                    Target.Dense.of(
                        columns.get(1),
                        hybrid.metric(),
                        /* withIrregular= */ false,
                        indexes,
                        schema,
                        input.options(hybrid.readOptions()))));
    return targets;
  }

  private LogicalPlan inTable(TableInput.Pushed pushed, List<Target> targets) {
    Top top =
        new Top(search().depth(), /* keepTies= */ false, /* sorted= */ false, /* scored= */ true);
    List<Constant> vector =
        search().hybrid().stream()
            .map(
                hybrid ->
                    new Constant(
                        UnsafeArrayData.fromPrimitiveArray(hybrid.vector().toArray()),
                        new ArrayType(DataTypes.DoubleType, false)))
            .toList();
    ScanPlan rows = pushed.read().scan().plan();
    SearchPlan plan =
        new SearchPlan(
            rows,
            targets.stream()
                .map(
                    target ->
                        Retriever.of(rows, target, target.ranking(vector), top).sortedIfAlone())
                .toList());
    LogicalPlan found =
        OperatorNode.of(
            new TableSearch(
                pushed.read(),
                plan,
                pushed.bound(),
                List.of(),
                candidates.after(pushed.columns())));
    List<Expression> output = new ArrayList<>(pushed.output());
    output.addAll(candidates.after(List.of()));
    return best(Nodes.projectAs(output, candidates.after(wanted), found), plan.isSorted());
  }

  private LogicalPlan inRows(FallbackReason fallback) {
    RowSearch step =
        new RowSearch(
            request.rows(),
            request.values(),
            wanted,
            candidates,
            search().query(),
            search().hybrid().orElse(null),
            search().depth(),
            fallback);
    return best(OperatorNode.of(step), /* isSorted= */ false);
  }

  private LogicalPlan best(LogicalPlan found, boolean isSorted) {
    if (search().hybrid().isPresent()) {
      return OperatorNode.of(
          new Fusion(
              Input.of(found),
              wanted,
              candidates,
              request.score(),
              search().hybrid().get(),
              search().k()));
    }
    return Nodes.projectAs(
        Stream.concat(wanted.stream(), Stream.of(candidates.score())).toList(),
        Stream.concat(wanted.stream(), Stream.of(request.score())).toList(),
        isSorted ? found : Nodes.first(search().k(), candidates.bestFirst(), found));
  }

  private TextSearch search() {
    return request.search();
  }
}
