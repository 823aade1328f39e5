package com.benostreamdb.spark.catalog;

import org.apache.spark.sql.AnalysisException;

/** Throws Spark's checked exceptions from lambdas and from methods that cannot declare them. */
final class Undeclared {
  private Undeclared() {}

  @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"})
  static <E extends Exception> RuntimeException raise(AnalysisException exception) throws E {
    throw (E) exception;
  }
}
