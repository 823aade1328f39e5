package com.benostreamdb.spark.functions;

/** BenoStream's functions for a session that was started without the extension. */
public final class BenoStreamFunctions {
  private BenoStreamFunctions() {}

  /** Adds the functions to the session under unqualified names. */
  public static void register(SparkSession spark) {
    Shims.get();
    for (UnboundFunction function : SystemFunctions.all()) {
      spark.sessionState().functionRegistry().createOrReplaceTempFunction(function.name(), SystemFunctions.builder(function), "java_udf");
    }
  }
}
