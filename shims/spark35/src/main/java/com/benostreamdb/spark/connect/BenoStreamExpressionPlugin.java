package com.benostreamdb.spark.connect;

import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.connect.planner.SparkConnectPlanner;
import org.apache.spark.sql.connect.plugin.ExpressionPlugin;
import org.sparkproject.connect.protobuf.Any;
import scala.Option;

/** For {@code spark.connect.extensions.expression.classes}. */
public final class BenoStreamExpressionPlugin implements ExpressionPlugin {
  @Override
  public Option<Expression> transform(Any message, SparkConnectPlanner planner) {
    return Option.apply(
        ConnectCalls.expression(message.toByteArray(), new ServerPlanner(planner)).orElse(null));
  }
}
