package com.benostreamdb.spark.connect;

import java.util.Optional;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.connect.planner.SparkConnectPlanner;
import org.apache.spark.sql.connect.plugin.ExpressionPlugin;

/** For {@code spark.connect.extensions.expression.classes}. */
public final class BenoStreamExpressionPlugin implements ExpressionPlugin {
  @Override
  public Optional<Expression> transform(byte[] message, SparkConnectPlanner planner) {
    return ConnectCalls.expression(message, new ServerPlanner(planner));
  }
}
