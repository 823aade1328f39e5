package org.apache.spark.sql.connect.planner;

import org.apache.spark.connect.proto.Expression;
import org.apache.spark.connect.proto.Relation;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.classic.SparkSession;

public abstract class SparkConnectPlanner {
  public abstract SparkSession session();

  public abstract LogicalPlan transformRelation(Relation relation);

  public abstract org.apache.spark.sql.catalyst.expressions.Expression transformExpression(
      Expression expression);
}
