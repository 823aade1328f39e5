package com.benostreamdb.spark.connect;

import org.apache.spark.sql.connect.planner.SparkConnectPlanner;
import org.apache.spark.sql.connect.plugin.CommandPlugin;
import org.sparkproject.connect.protobuf.Any;
import scala.Option;
import scala.runtime.BoxedUnit;

/** For {@code spark.connect.extensions.command.classes}. */
public final class BenoStreamCommandPlugin implements CommandPlugin {
  @Override
  public Option<BoxedUnit> process(Any message, SparkConnectPlanner planner) {
    return ConnectCalls.command(message.toByteArray(), new ServerPlanner(planner))
        ? Option.apply(BoxedUnit.UNIT)
        : Option.empty();
  }
}
