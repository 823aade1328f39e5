package com.benostreamdb.spark.connect;

import org.apache.spark.sql.connect.planner.SparkConnectPlanner;
import org.apache.spark.sql.connect.plugin.CommandPlugin;

/** For {@code spark.connect.extensions.command.classes}. */
public final class BenoStreamCommandPlugin implements CommandPlugin {
  @Override
  public boolean process(byte[] message, SparkConnectPlanner planner) {
    return ConnectCalls.command(message, new ServerPlanner(planner));
  }
}
