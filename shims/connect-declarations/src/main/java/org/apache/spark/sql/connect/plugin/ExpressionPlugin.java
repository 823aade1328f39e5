package org.apache.spark.sql.connect.plugin;

import java.util.Optional;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.connect.planner.SparkConnectPlanner;

public interface ExpressionPlugin {
  Optional<Expression> transform(byte[] message, SparkConnectPlanner planner);
}
