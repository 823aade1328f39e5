package com.benostreamdb.spark.index;

/** What an operation did to one index. */
public record IndexChange(Index index, Action action, long rowsIndexed) {
  public enum Action {
    CREATED,
    BUILT,
    REBUILT,
    DROPPED,
    RESTORED,
    VACUUMED,
    UNCHANGED
  }
}
