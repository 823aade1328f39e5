package com.benostreamdb.spark.shim;

import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.SparkSessionExtensionsProvider;
import scala.runtime.BoxedUnit;

/**
 * Makes a wrong jar fail a session's first statement. Spark finds this class as a service, and only
 * logs what a service or an extension throws, so the error is thrown when the parser is built.
 */
public final class JarCheck implements SparkSessionExtensionsProvider {
  @Override
  public BoxedUnit apply(SparkSessionExtensions extensions) {
    try {
      Shims.get();
    } catch (UnsupportedOperationException wrongJar) {
      extensions.injectParser(
          (session, parser) -> {
            throw wrongJar;
          });
    }
    return BoxedUnit.UNIT;
  }
}
