package com.benostreamdb.spark;

/** For {@code spark.sql.extensions}: unqualified function names, and CALL on Spark 3.5. */
public final class BenoStreamExtensions implements SparkSessionExtensionsProvider {
  @Override
  public BoxedUnit apply(SparkSessionExtensions extensions) {
    Shims.get().extend(extensions);
    SystemFunctions.injectInto(extensions);
    return BoxedUnit.UNIT;
  }
}
