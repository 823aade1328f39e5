package com.benostreamdb.spark.connect;

import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.connect.planner.SparkConnectPlanner;
import org.apache.spark.sql.connect.plugin.RelationPlugin;
import org.sparkproject.connect.protobuf.Any;
import scala.Option;

/** For {@code spark.connect.extensions.relation.classes}. */
public final class BenoStreamRelationPlugin implements RelationPlugin {
  @Override
  public Option<LogicalPlan> transform(Any message, SparkConnectPlanner planner) {
    return Option.apply(
        ConnectCalls.relation(message.toByteArray(), new ServerPlanner(planner)).orElse(null));
  }
}
