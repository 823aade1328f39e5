package com.benostreamdb.spark.connect;

import java.util.Optional;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.connect.planner.SparkConnectPlanner;
import org.apache.spark.sql.connect.plugin.RelationPlugin;

/** For {@code spark.connect.extensions.relation.classes}. */
public final class BenoStreamRelationPlugin implements RelationPlugin {
  @Override
  public Optional<LogicalPlan> transform(byte[] message, SparkConnectPlanner planner) {
    return ConnectCalls.relation(message, new ServerPlanner(planner));
  }
}
