package com.benostreamdb.spark;

import com.benostreamdb.spark.functions.SystemFunctions;
import com.benostreamdb.spark.optimizer.UseIndexes;
import com.benostreamdb.spark.shim.Shims;
import java.util.Collections;
import java.util.Set;
import java.util.WeakHashMap;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.SparkSessionExtensionsProvider;
import scala.runtime.BoxedUnit;

/**
 * For {@code spark.sql.extensions}: unqualified function names, indexes under joins, JSON filters
 * and foreign tables, and CALL on Spark 3.5.
 */
public final class BenoStreamExtensions implements SparkSessionExtensionsProvider {
  private static final Set<SparkSessionExtensions> WITH_RULE =
      Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));

  @Override
  public BoxedUnit apply(SparkSessionExtensions extensions) {
    Shims.get().extend(extensions);
    SystemFunctions.injectInto(extensions);
    addRule(extensions);
    return BoxedUnit.UNIT;
  }

  /**
   * Adds the optimizer rule, once. Spark asks for such rules at each query, so a running session
   * takes it too.
   */
  public static void addRule(SparkSessionExtensions extensions) {
    if (WITH_RULE.add(extensions)) {
      extensions.injectPreCBORule(session -> new UseIndexes());
    }
  }
}
