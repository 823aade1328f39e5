package com.benostreamdb.spark.covering;

import com.benostreamdb.spark.config.SessionSettings;
import com.benostreamdb.spark.plan.Plans;
import com.benostreamdb.spark.plan.Selection;
import com.benostreamdb.spark.retrieval.SearchNode;
import com.benostreamdb.spark.search.RankingCall;
import java.util.IdentityHashMap;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LeafNode;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Sort;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Puts covering indexes in the place of their sources, for the joins and filters that they serve.
 */
public final class CoveringRules {
  private static final Logger LOG = LoggerFactory.getLogger(CoveringRules.class);

  private final LogicalPlan query;
  private final boolean isExplained = Verdicts.listener().isPresent();
  private final Verdicts verdicts = Verdicts.listener().orElseGet(Verdicts::new);
  private final IdentityHashMap<LogicalPlan, Optional<Access>> accesses = new IdentityHashMap<>();

  private CoveringRules(LogicalPlan query) {
    this.query = query;
  }

  public static LogicalPlan apply(LogicalPlan query) {
    return SessionSettings.COVERING.current() == SessionSettings.Covering.NONE
        ? query
        : new CoveringRules(query).rewrite(query);
  }

  private LogicalPlan rewrite(LogicalPlan plan) {
    if (plan instanceof SearchNode || ranksByVectors(plan)) {
      return plan;
    } else if (plan instanceof Join join) {
      return attempt(() -> serveJoin(join)).orElseGet(() -> join.mapChildren(this::rewrite));
    }
    Selection selection = Selection.of(plan);
    if (!(selection.source() instanceof LeafNode)) {
      return plan.mapChildren(this::rewrite);
    }
    return selection.conditions().isEmpty() && !isExplained
        ? plan
        : attempt(() -> accessAt(plan).flatMap(access -> FilterRule.apply(access, verdicts)))
            .orElse(plan);
  }

  private Optional<LogicalPlan> serveJoin(Join join) {
    Optional<Access> left = accessAt(join.left());
    Optional<Access> right = accessAt(join.right());
    if (left.isPresent() && right.isPresent()) {
      return new JoinRule(join, left.get(), right.get(), verdicts).apply();
    }
    left.or(() -> right)
        .ifPresent(
            side ->
                refuseAll(
                    side,
                    Verdicts.Reason.NO_COMPATIBLE_JOIN_INDEX_PAIR,
                    "the other side of the join is no plain read of a source with covering"
                        + " indexes"));
    return Optional.empty();
  }

  private Optional<Access> accessAt(LogicalPlan plan) {
    Optional<Access> access = accesses.computeIfAbsent(plan, Access::of);
    if (access.isPresent() && Plans.asksForFileNames(query)) {
      refuseAll(
          access.get(), Verdicts.Reason.SOURCE_NEEDED, "only the source knows input_file_name");
      return Optional.empty();
    }
    return access;
  }

  private void refuseAll(Access access, Verdicts.Reason reason, String detail) {
    access.indexes().forEach(index -> verdicts.refuse(access, index, reason, detail));
  }

  /** The table's own scan takes such an order, and may have a vector index for it. */
  private static boolean ranksByVectors(LogicalPlan plan) {
    if (!(plan instanceof Sort sort)) {
      return false;
    }
    Selection rows = Selection.of(sort.child());
    return rows.source() instanceof LeafNode
        && Plans.expressionsOf(sort).stream()
            .anyMatch(key -> rows.inline(key).exists(part -> RankingCall.of(part).isPresent()));
  }

  private static Optional<LogicalPlan> attempt(Supplier<Optional<LogicalPlan>> rule) {
    try {
      return rule.get();
    } catch (Exception e) {
      // The source will give the rows, or its own error. Checked exceptions arrive undeclared.
      LOG.warn("Covering indexes are not used", e);
      return Optional.empty();
    }
  }
}
