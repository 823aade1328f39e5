package com.benostreamdb.spark.read.search;

import com.benostreamdb.spark.common.config.SessionSettings;
import com.benostreamdb.spark.common.plan.Nodes;
import com.benostreamdb.spark.common.plan.Plans;
import com.benostreamdb.spark.common.plan.Selection;
import com.benostreamdb.spark.index.FallbackReason;
import com.benostreamdb.spark.read.foreign.NoIndexMarker;
import com.benostreamdb.spark.read.operator.Operator;
import com.benostreamdb.spark.read.operator.OperatorNode;
import com.benostreamdb.spark.read.scan.TableScan;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.catalyst.expressions.SortOrder;
import org.apache.spark.sql.catalyst.plans.logical.LeafNode;
import org.apache.spark.sql.catalyst.plans.logical.LocalLimit;
import org.apache.spark.sql.catalyst.plans.logical.LocalRelation;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.ReturnAnswer;
import org.apache.spark.sql.catalyst.plans.logical.Sort;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.SparkStrategy;
import org.apache.spark.sql.execution.adaptive.LogicalQueryStage;
import scala.collection.immutable.Seq;

/**
 * Fails a query that ranks rows without an index, if the session asks for that. It is a strategy
 * only to see each final plan, and plans nothing.
 */
public final class RequireIndex extends SparkStrategy {
  private static final FallbackReason NOT_A_SEARCH =
      FallbackReason.Code.NOT_ELIGIBLE_QUERY.because(
          "its ORDER BY does not put the nearest first, is not on an indexed column of one table,"
              + " does not compare with a constant, or follows a step such as a random filter");

  @Override
  public Seq<SparkPlan> apply(LogicalPlan plan) {
    if (plan instanceof ReturnAnswer && SessionSettings.REQUIRE_INDEX.current()) {
      check(plan);
    }
    return Nodes.seq(List.of());
  }

  /** Returns whether a search gives the plan's rows. Those are few, and may be ranked again. */
  private static boolean check(LogicalPlan plan) {
    List<Boolean> inputs = Plans.childrenOf(plan).stream().map(RequireIndex::check).toList();
    Optional<Operator.Step> step = OperatorNode.find(plan, Operator.Step.class);
    Optional<SearchPlan> pushed = Plans.part(plan, TableScan.class).flatMap(TableScan::search);
    Optional<FallbackReason> reason =
        step.isPresent() ? step.get().unindexedRanking() : pushed.flatMap(SearchPlan::unindexed);
    boolean isSearched =
        step.isPresent()
            || pushed.isPresent()
            || inputs.contains(true)
            // Adaptive execution plans again, above the stages that have run.
            || plan instanceof LogicalQueryStage;
    if (reason.isEmpty()
        && !isSearched
        && isTopK(plan)
        && plan.exists(node -> node instanceof LeafNode && !(node instanceof LocalRelation))) {
      reason =
          Optional.of(
              NoIndexMarker.detailIn(plan).map(NOT_A_SEARCH.code()::because).orElse(NOT_A_SEARCH));
    }
    if (reason.isPresent()) {
      throw new IllegalStateException(
          "This search would use no index: "
              + reason.get().detail()
              + ". Create or build an index that serves it, or set "
              + SessionSettings.REQUIRE_INDEX.key()
              + " to false");
    }
    return isSearched;
  }

  private static boolean isTopK(LogicalPlan plan) {
    return plan instanceof LocalLimit limit
        && Plans.last(Plans.chain(limit.child(), Project.class::isInstance)) instanceof Sort sort
        && Selection.of(sort.child())
            .inline(((SortOrder) Plans.expressionsOf(sort).get(0)).child())
            .exists(part -> RankingCall.of(part).isPresent());
  }
}
