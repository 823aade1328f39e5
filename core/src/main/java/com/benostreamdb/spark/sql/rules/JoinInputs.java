package com.benostreamdb.spark.sql.rules;

import com.benostreamdb.spark.common.plan.Plans;
import com.benostreamdb.spark.index.StoredIndexes;
import com.benostreamdb.spark.read.lookup.LookupPlanner;
import com.benostreamdb.spark.read.scan.OurRelations;
import com.benostreamdb.spark.read.scan.ScanHints;
import com.benostreamdb.spark.source.TableSnapshot;
import com.benostreamdb.spark.write.rows.DeltaOperation;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.EqualNullSafe;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.optimizer.ColumnPruning$;
import org.apache.spark.sql.catalyst.plans.LeftSemi$;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.JoinHint;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.ReturnAnswer;
import org.apache.spark.sql.catalyst.plans.logical.UnaryNode;
import org.apache.spark.sql.catalyst.plans.logical.WriteDelta;
import org.apache.spark.sql.catalyst.trees.TreePattern;
import org.apache.spark.sql.connector.write.RowLevelOperation;
import scala.Option;

/**
 * Lets a join tell our scans which rows it needs. Spark sends keys only from a side that it
 * broadcasts and that shows a Filter. Where the join itself cannot broadcast a small side, as in a
 * MERGE that inserts, a semi join before it can.
 */
final class JoinInputs {
  /** Without an index, the shuffle of a smaller MERGE target costs less than the broadcast. */
  private static final long MIN_TARGET_ROWS = 100_000;

  /** Only a side's keys are broadcast, and its other columns may be this much larger. */
  private static final int SOURCE_TO_KEYS = 10;

  /** In a chain of joins, each would otherwise double the plan. */
  private static final int MAX_COPIED_JOINS = 3;

  private JoinInputs() {}

  static LogicalPlan narrow(LogicalPlan plan) {
    if (!plan.containsPattern(TreePattern.JOIN())) {
      return plan;
    } else if (plan instanceof WriteDelta write
        && write.operation() instanceof DeltaOperation operation) {
      // From 4.2 on, Spark would run the statement's join twice for a scan that takes
      // runtime filters.
      LogicalPlan once =
          Plans.copy(
              plan,
              part ->
                  part instanceof Option<?> option && option.exists(Expression.class::isInstance)
                      ? Option.empty()
                      : part);
      return once.mapChildren(
          query ->
              operation.command() == RowLevelOperation.Command.MERGE
                  ? narrowMerge(query)
                  : narrow(query));
    }
    LogicalPlan narrowed = plan.mapChildren(JoinInputs::narrow);
    return narrowed instanceof Join join ? narrow(join, /* isMerge= */ false) : narrowed;
  }

  private static LogicalPlan narrow(Join join, boolean isMerge) {
    Join left = narrow(new JoinSide(join, /* isLeft= */ true), isMerge);
    return narrow(new JoinSide(left, /* isLeft= */ false), /* isMergeTarget= */ false)
        .mapChildren(JoinInputs::keepFilter);
  }

  private static Join narrow(JoinSide side, boolean isMergeTarget) {
    List<LogicalPlan> chain = chainOf(side.plan());
    LogicalPlan relation = Plans.last(chain);
    Optional<TableSnapshot> table =
        OurRelations.tableOf(relation).filter(ours -> side.canBeNarrowed());
    if (table.isEmpty()) {
      return side.join();
    }
    Optional<JoinSide.Key> key =
        side.indexedKey(relation, table.get().schema(), () -> StoredIndexes.forQuery(table.get()));
    LogicalPlan input =
        key.map(
                found ->
                    Plans.withLast(
                        chain,
                        OurRelations.hinted(relation, hints -> hints.withJoinKey(found.column()))))
            .orElse(side.plan());
    if (side.receivesKeys() && input.deterministic()) {
      return key.isPresent() && side.otherIsWithin(SOURCE_TO_KEYS)
          ? side.replace(input, sendKeys(side.other(), key.get().value()))
          : side.join();
    }

    long minRows = key.isPresent() ? LookupPlanner.MIN_ROWS_TO_WEIGH : MIN_TARGET_ROWS;
    boolean helps =
        (key.isPresent() || (isMergeTarget && !side.receivesKeys() && side.hasEquality()))
            && (isMergeTarget || input.deterministic())
            && table.get().totals().rows() >= minRows
            && joinsIn(side.other()) <= MAX_COPIED_JOINS
            && Repeatable.givesSameRowsTwice(side.other())
            && side.otherIsWithin(isMergeTarget ? SOURCE_TO_KEYS : 1);
    if (!helps) {
      return side.join();
    }
    // A MERGE numbers its target's rows, and no filter would pass that.
    AttributeSet compared = side.join().references().intersect(input.outputSet());
    List<LogicalPlan> numbering =
        Plans.chain(
            input,
            node ->
                !node.deterministic()
                    && compared.subsetOf(Plans.childrenOf(node).get(0).outputSet()));
    LogicalPlan keys = key.map(found -> sendKeys(side.other(), found.value())).orElse(side.other());
    Join matched =
        new Join(
            Plans.last(numbering),
            keys,
            LeftSemi$.MODULE$,
            side.join().condition(),
            JoinHint.NONE());
    return side.replace(
        ColumnPruning$.MODULE$.apply(Plans.withLast(numbering, matched)), side.other());
  }

  /** The first join from the top is the statement's own, with the target on its left. */
  private static LogicalPlan narrowMerge(LogicalPlan query) {
    List<LogicalPlan> chain = Plans.chain(query, UnaryNode.class::isInstance);
    return Plans.last(chain).mapChildren(JoinInputs::narrow) instanceof Join join
        ? Plans.withLast(chain, narrow(join, /* isMerge= */ true))
        : narrow(query);
  }

  /** Our scans take all of their filters, unless they are told to leave one to Spark as well. */
  private static LogicalPlan keepFilter(LogicalPlan input) {
    List<LogicalPlan> chain = chainOf(input);
    return OurRelations.isOurs(Plans.last(chain))
        ? Plans.withLast(chain, OurRelations.hinted(Plans.last(chain), ScanHints::feedingJoin))
        : input;
  }

  private static List<LogicalPlan> chainOf(LogicalPlan input) {
    return Plans.chain(input, node -> node instanceof Filter || node instanceof Project);
  }

  private static int joinsIn(LogicalPlan plan) {
    return (plan instanceof Join ? 1 : 0)
        + Plans.childrenOf(plan).stream().mapToInt(JoinInputs::joinsIn).sum();
  }

  /**
   * Spark sends a join's keys only from a side that has a filter, and only if later rules leave
   * that side as it is. No rule moves a filter through a ReturnAnswer, which plans as its child.
   */
  private static LogicalPlan sendKeys(LogicalPlan side, Expression key) {
    return new Filter(new EqualNullSafe(key, key), new ReturnAnswer(side));
  }
}
