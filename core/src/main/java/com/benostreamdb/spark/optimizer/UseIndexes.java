package com.benostreamdb.spark.optimizer;

import com.benostreamdb.spark.covering.CoveringRules;
import com.benostreamdb.spark.path.QueryTable;
import com.benostreamdb.spark.scan.CharFilters;
import com.benostreamdb.spark.scan.CorrelatedSubqueries;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.rules.Rule;

/** Our optimizer rule. It runs once, just before Spark pushes filters into scans. */
public final class UseIndexes extends Rule<LogicalPlan> {
  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    LogicalPlan prepared = CorrelatedSubqueries.hint(CharFilters.unpad(QueryTable.runIn(plan)));
    return JoinInputs.narrow(
        JsonFilters.hint(ForeignScans.replace(CoveringRules.apply(Searches.plan(prepared)))));
  }
}
