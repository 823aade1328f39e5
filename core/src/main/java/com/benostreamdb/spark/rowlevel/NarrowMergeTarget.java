package com.benostreamdb.spark.rowlevel;

import com.benostreamdb.spark.api.FileSlice;
import com.benostreamdb.spark.scan.MarkJoinInputs;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.EqualNullSafe;
import org.apache.spark.sql.catalyst.expressions.EqualTo;
import org.apache.spark.sql.catalyst.plans.LeftSemi$;
import org.apache.spark.sql.catalyst.plans.RightOuter$;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.Generate;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.JoinHint;
import org.apache.spark.sql.catalyst.plans.logical.LocalRelation;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.OneRowRelation;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.Range;
import org.apache.spark.sql.catalyst.plans.logical.RepartitionOperation;
import org.apache.spark.sql.catalyst.plans.logical.UnaryNode;
import org.apache.spark.sql.catalyst.plans.logical.Union;
import org.apache.spark.sql.catalyst.plans.logical.WriteDelta;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.connector.write.RowLevelOperation;
import org.apache.spark.sql.execution.LogicalRDD;
import org.apache.spark.sql.execution.columnar.InMemoryRelation;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import org.apache.spark.sql.execution.datasources.LogicalRelation;

/**
 * Spares a MERGE with a small source the shuffle of its whole target. One that both updates and
 * inserts is an outer join, which cannot broadcast the source; a semi join before it can.
 */
public final class NarrowMergeTarget extends Rule<LogicalPlan> {
  /** Below this, the shuffle costs less than the broadcast. */
  private static final long LEAST_TARGET_ROWS = 100_000;

  /** Only the source's keys are broadcast, and its other columns may be this much larger. */
  private static final int SOURCE_TO_KEYS = 10;

  private static final List<Class<?>> REPEATABLE =
      List.of(
          Project.class,
          Filter.class,
          Join.class,
          Union.class,
          Generate.class,
          RepartitionOperation.class,
          LocalRelation.class,
          OneRowRelation.class,
          Range.class);

  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    return plan instanceof WriteDelta write
            && write.operation() instanceof DeltaOperation operation
            && operation.command() == RowLevelOperation.Command.MERGE
            && FileSlice.totalRows(operation.loaded().rows()) >= LEAST_TARGET_ROWS
        ? plan.mapChildren(this::narrow)
        : plan;
  }

  /** The first join from the top is the statement's own, with the target on its left. */
  private LogicalPlan narrow(LogicalPlan plan) {
    if (!(plan instanceof Join join)) {
      return plan instanceof UnaryNode ? plan.mapChildren(this::narrow) : plan;
    }
    boolean helps =
        join.joinType().equals(RightOuter$.MODULE$)
            && !join.left().exists(Join.class::isInstance)
            && join.condition()
                .exists(
                    condition ->
                        condition.exists(
                            part -> part instanceof EqualTo || part instanceof EqualNullSafe))
            && givesSameRowsTwice(join.right())
            && join.right().stats().sizeInBytes().doubleValue()
                <= (double) SOURCE_TO_KEYS * (double) conf().autoBroadcastJoinThreshold();
    if (!helps) {
      return join;
    }
    Join matched =
        new Join(join.left(), join.right(), LeftSemi$.MODULE$, join.condition(), JoinHint.NONE());
    return new Join(matched, join.right(), join.joinType(), join.condition(), join.hint());
  }

  /** The source is read twice, and a key that came only the second time would be inserted again. */
  private static boolean givesSameRowsTwice(LogicalPlan source) {
    return source.deterministic()
        && !source.containsPattern(
            org.apache.spark.sql.catalyst.trees.TreePattern.PLAN_EXPRESSION())
        && !source.exists(node -> !isRepeatable(node));
  }

  private static boolean isRepeatable(LogicalPlan node) {
    return REPEATABLE.stream().anyMatch(kind -> kind.isInstance(node))
        || (node instanceof InMemoryRelation cached
            && cached.cacheBuilder().isCachedColumnBuffersLoaded())
        || (node instanceof LogicalRDD rdd && rdd.rdd().isCheckpointed())
        || (node instanceof LogicalRelation relation
            && relation.relation() instanceof HadoopFsRelation)
        || MarkJoinInputs.isOurs(node);
  }
}
