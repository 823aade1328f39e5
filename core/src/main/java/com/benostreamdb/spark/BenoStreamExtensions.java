package com.benostreamdb.spark;

import com.benostreamdb.spark.functions.SystemFunctions;
import com.benostreamdb.spark.rowlevel.NarrowMergeTarget;
import com.benostreamdb.spark.scan.MarkJoinInputs;
import com.benostreamdb.spark.shim.Shims;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.SparkSessionExtensionsProvider;
import scala.runtime.BoxedUnit;

/**
 * For {@code spark.sql.extensions}: unqualified function names, faster joins and merges, and CALL
 * on Spark 3.5.
 */
public final class BenoStreamExtensions implements SparkSessionExtensionsProvider {
  @Override
  public BoxedUnit apply(SparkSessionExtensions extensions) {
    Shims.get().extend(extensions);
    SystemFunctions.injectInto(extensions);
    extensions.injectOptimizerRule(session -> new NarrowMergeTarget());
    extensions.injectPreCBORule(session -> new MarkJoinInputs());
    return BoxedUnit.UNIT;
  }
}
