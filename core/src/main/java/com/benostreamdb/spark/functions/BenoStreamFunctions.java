package com.benostreamdb.spark.functions;

import com.benostreamdb.spark.BenoStreamExtensions;
import com.benostreamdb.spark.shim.Shims;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.connector.catalog.functions.UnboundFunction;

/** BenoStream's functions for a session that was started without the extension. */
public final class BenoStreamFunctions {
  private BenoStreamFunctions() {}

  /** Adds the functions to the session under unqualified names, and the rule that uses indexes. */
  public static void register(SparkSession spark) {
    BenoStreamExtensions.addRule(Shims.get().extensionsOf(spark));
    for (UnboundFunction function : SystemFunctions.all()) {
      spark
          .sessionState()
          .functionRegistry()
          .createOrReplaceTempFunction(
              function.name(), SystemFunctions.builder(function), "java_udf");
    }
  }
}
