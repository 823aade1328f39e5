package com.benostreamdb.spark.optimizer;

import com.benostreamdb.spark.config.SessionSettings;
import com.benostreamdb.spark.graph.GraphRequest;
import com.benostreamdb.spark.retrieval.NearestJoin;
import com.benostreamdb.spark.retrieval.SearchNode;
import com.benostreamdb.spark.retrieval.TextSearch;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LocalLimit;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.Sort;

/** Plans what was asked for, now that Spark has settled which columns and filters it needs. */
final class Searches {
  private final LogicalPlan query;

  private Searches(LogicalPlan query) {
    this.query = query;
  }

  static LogicalPlan plan(LogicalPlan query) {
    return query.exists(node -> node instanceof SearchNode || node instanceof Sort)
        ? new Searches(query).plan(query, query.outputSet())
        : query;
  }

  /** The result may lack columns that are not {@code needed}. */
  private LogicalPlan plan(LogicalPlan plan, AttributeSet needed) {
    if (plan instanceof Filter filter
        && filter.child() instanceof SearchNode node
        && node.operation() instanceof NearestJoin) {
      LogicalPlan filtered = NearestJoins.filterQueriesFirst(filter, node);
      return filtered instanceof Filter rest ? planInputs(rest, needed) : plan(filtered, needed);
    }
    LogicalPlan planned = planInputs(plan, needed);
    if (planned instanceof SearchNode node) {
      SessionSettings.refuseUnknown();
      if (node.operation() instanceof NearestJoin join) {
        return new NearestJoins(node, join, query).plan(needed);
      }
      if (node.operation() instanceof GraphRequest request) {
        return new Graphs(node, request, query).plan();
      }
      if (node.operation() instanceof TextSearch search) {
        return new TextSearches(node, search, query).plan(needed);
      }
    }
    return planned instanceof LocalLimit limit ? BestRows.plan(limit, query) : planned;
  }

  private LogicalPlan planInputs(LogicalPlan plan, AttributeSet needed) {
    return plan.mapChildren(
        child ->
            plan(
                child,
                plan instanceof Project
                    ? plan.references()
                    : plan instanceof Filter
                        ? needed.$plus$plus(plan.references())
                        : child.outputSet()));
  }
}
