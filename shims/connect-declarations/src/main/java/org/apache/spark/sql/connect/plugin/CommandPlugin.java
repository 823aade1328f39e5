package org.apache.spark.sql.connect.plugin;

import org.apache.spark.sql.connect.planner.SparkConnectPlanner;

public interface CommandPlugin {
  boolean process(byte[] message, SparkConnectPlanner planner);
}
