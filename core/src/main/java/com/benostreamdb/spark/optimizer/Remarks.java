package com.benostreamdb.spark.optimizer;

import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.StartsWith;
import org.apache.spark.sql.catalyst.optimizer.ConstantFolding$;
import org.apache.spark.sql.catalyst.optimizer.PushDownPredicates$;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.unsafe.types.UTF8String;
import scala.runtime.BoxedUnit;

/** Filters that pass every row, and only tell something to Spark or to the reader of a plan. */
final class Remarks {
  private Remarks() {}

  /** Spark's own scans have no room for a reason. */
  static LogicalPlan noIndex(LogicalPlan relation, String reason) {
    return above(relation, "index=none (" + reason + ")");
  }

  /**
   * Spark sends a join's keys only from a side that has a filter, and only if later rules leave
   * that side as it is.
   */
  static LogicalPlan sendKeys(LogicalPlan side) {
    return pushedDown(above(side, "keys for an index"));
  }

  private static LogicalPlan pushedDown(LogicalPlan plan) {
    LogicalPlan pushed = PushDownPredicates$.MODULE$.apply(plan);
    return pushed.fastEquals(plan) ? plan : pushedDown(pushed);
  }

  private static LogicalPlan above(LogicalPlan plan, String remark) {
    Expression alwaysTrue = new StartsWith(text(remark), text(""));
    alwaysTrue.setTagValue(ConstantFolding$.MODULE$.FAILED_TO_EVALUATE(), BoxedUnit.UNIT);
    return new Filter(alwaysTrue, plan);
  }

  private static Literal text(String text) {
    return new Literal(UTF8String.fromString(text), DataTypes.StringType);
  }
}
