package com.benostreamdb.spark.hyperspace;

/** A request of the Hyperspace API that was refused. Nothing has changed. */
public final class HyperspaceException extends IllegalArgumentException {
  private static final long serialVersionUID = 1;

  public HyperspaceException(String message) {
    super(message);
  }

  HyperspaceException(RuntimeException cause) {
    super(cause.getMessage(), cause);
  }
}
