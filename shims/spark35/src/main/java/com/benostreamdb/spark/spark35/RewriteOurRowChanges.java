package com.benostreamdb.spark.spark35;

import com.benostreamdb.spark.scan.MarkJoinInputs;
import java.lang.reflect.Field;
import java.util.Collections;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.analysis.RewriteMergeIntoTable;
import org.apache.spark.sql.catalyst.analysis.RewriteUpdateTable;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.MergeIntoTable;
import org.apache.spark.sql.catalyst.plans.logical.UpdateTable;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.slf4j.LoggerFactory;
import scala.collection.JavaConverters;

/**
 * Has Spark plan an UPDATE or MERGE of our tables before other extensions see it. Iceberg's takes
 * every such statement for its own, and fails on another connector's table.
 */
final class RewriteOurRowChanges extends Rule<LogicalPlan> {
  /** Spark can only append a rule, and this one has to be first in either order of extensions. */
  static void injectInto(SparkSessionExtensions extensions) {
    extensions.injectResolutionRule(session -> new RewriteOurRowChanges());
    try {
      Field field = SparkSessionExtensions.class.getDeclaredField("resolutionRuleBuilders");
      field.setAccessible(true);
      Collections.rotate(
          JavaConverters.bufferAsJavaList(
              (scala.collection.mutable.Buffer<?>) field.get(extensions)),
          1);
    } catch (ReflectiveOperationException e) {
      LoggerFactory.getLogger(RewriteOurRowChanges.class)
          .warn("On this build of Spark, list BenoStream's extension before Iceberg's", e);
    }
  }

  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    if (plan instanceof UpdateTable update && update.table().exists(MarkJoinInputs::isOurs)) {
      return RewriteUpdateTable.apply(plan);
    }
    return plan instanceof MergeIntoTable merge
            && merge.targetTable().exists(MarkJoinInputs::isOurs)
        ? RewriteMergeIntoTable.apply(plan)
        : plan;
  }
}
