package org.apache.spark.sql.connect.plugin;

import java.util.Optional;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.connect.planner.SparkConnectPlanner;

public interface RelationPlugin {
  Optional<LogicalPlan> transform(byte[] message, SparkConnectPlanner planner);
}
