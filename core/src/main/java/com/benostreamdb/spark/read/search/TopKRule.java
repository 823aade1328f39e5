package com.benostreamdb.spark.read.search;

import com.benostreamdb.spark.api.Top;
import com.benostreamdb.spark.common.Context;
import com.benostreamdb.spark.common.plan.Nodes;
import com.benostreamdb.spark.common.plan.Plans;
import com.benostreamdb.spark.common.plan.Selection;
import com.benostreamdb.spark.read.foreign.NoIndexMarker;
import com.benostreamdb.spark.read.operator.OperatorNode;
import com.benostreamdb.spark.read.scan.FilterTranslator;
import com.benostreamdb.spark.read.scan.ScanPlan;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.NullsFirst$;
import org.apache.spark.sql.catalyst.expressions.SortOrder;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LocalLimit;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.Sort;

/**
 * Searches below an ORDER BY and LIMIT that Spark would not offer to the scan: with a subquery for
 * the vector, a filter that is left over, a computed second key, a column that is computed from the
 * distance, or one of Spark's own functions. Spark still sorts and filters.
 */
final class TopKRule {
  private TopKRule() {}

  static LogicalPlan plan(Context context, LocalLimit limit, LogicalPlan query) {
    List<LogicalPlan> chain = Plans.chain(limit.child(), Project.class::isInstance);
    if (Plans.last(chain) instanceof Sort sort
        && sort.global()
        && limit.limitExpr() instanceof Literal rows
        && rows.value() instanceof Integer k
        && k > 0) {
      return search(context, sort, k, query)
          .map(
              found ->
                  limit.mapChildren(old -> Plans.withLast(chain, sort.mapChildren(input -> found))))
          .orElse(limit);
    }
    return limit;
  }

  private static Optional<LogicalPlan> search(
      Context context, Sort sort, int k, LogicalPlan query) {
    List<Expression> keys = Plans.expressionsOf(sort);
    SortOrder key = (SortOrder) keys.get(0);
    Selection selection = Selection.of(sort.child());
    RankingCall<Expression> call =
        RankingCall.of(selection.inline(key.child()))
            .flatMap(found -> found.startingWith(part -> Selection.pathOf(part).isPresent()))
            .filter(
                found ->
                    found.second().stream()
                        .allMatch(
                            part -> part.references().isEmpty() && Selection.canEvaluate(part)))
            .filter(
                found ->
                    found.isBestFirst(key.isAscending(), key.nullOrdering() == NullsFirst$.MODULE$))
            .orElse(null);
    if (call == null) {
      return Optional.empty();
    }
    boolean isPlain =
        !call.isSparks()
            && !hasStackedProjections(sort)
            && keys.stream()
                .skip(1)
                .allMatch(
                    other ->
                        Selection.pathOf(selection.inline(((SortOrder) other).child())).isPresent())
            && call.second().stream().allMatch(Literal.class::isInstance);
    List<Attribute> wanted = Plans.outputOf(sort.child());
    TableInput input =
        isPlain && selection.conditions().isEmpty()
            ? null
            : TableInput.of(context, selection, call.first(), wanted, query).orElse(null);
    if (input == null) {
      return Optional.empty();
    }
    FilterTranslator translator = new FilterTranslator(input.table().schema());
    if (isPlain
        && selection.conditions().stream()
            .allMatch(condition -> translator.translateCatalyst(condition).isPresent())) {
      return Optional.empty();
    }
    Target target =
        call.target(
                Selection::pathOf, input.table().schema(), input.indexes(), input.options(Map.of()))
            .orElse(null);
    if (target == null) {
      return Optional.empty();
    }
    if (!input.isWorthReading(List.of(target))) {
      return Optional.of(NoIndexMarker.above(sort.child(), target.choice().fallback()));
    }
    TableInput.Pushed pushed = input.push(wanted, /* keepsFilter= */ true);
    Top top =
        new Top(
            call.candidates(k),
            /* keepTies= */ keys.size() > 1,
            /* sorted= */ false,
            /* scored= */ false);
    List<Constant> values =
        call.second().stream().flatMap(part -> Constant.ofLiteral(part).stream()).toList();
    boolean isKnown = values.size() == call.second().size();
    ScanPlan rows = pushed.read().scan().plan();
    SearchPlan plan =
        new SearchPlan(
            rows,
            List.of(
                Retriever.of(
                    rows, target, isKnown ? target.ranking(values) : Optional.empty(), top)));
    LogicalPlan search =
        OperatorNode.of(
            new TableSearch(
                pushed.read(),
                plan,
                pushed.bound(),
                isKnown ? List.of() : call.second(),
                pushed.columns()));
    return Optional.of(
        Nodes.projectAs(pushed.output(), wanted, Nodes.filter(pushed.residual(), search)));
  }

  /**
   * Spark does not look through projections that it could only merge by computing a value twice.
   */
  private static boolean hasStackedProjections(Sort sort) {
    return Plans.chain(sort.child(), node -> node instanceof Project || node instanceof Filter)
            .stream()
            .filter(
                node ->
                    node instanceof Project
                        && Plans.expressionsOf(node).stream().anyMatch(Alias.class::isInstance))
            .count()
        > 1;
  }
}
