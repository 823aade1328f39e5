package com.benostreamdb.spark.api;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;

/**
 * Partial aggregates by the first {@code keys} columns of a scan, in which a group may come more
 * than once. Each function but {@code COUNT_ROWS} takes the next column; all but the counts need
 * LONG or DOUBLE.
 */
public record Grouping(int keys, List<Aggregate> functions) implements Serializable {
  public enum Aggregate {
    COUNT_ROWS,
    COUNT,
    MIN,
    MAX,
    SUM
  }

  /** The keys, and then a column for each function. */
  public List<Column> output(List<Column> read) {
    List<Column> output = new ArrayList<>(read.subList(0, keys));
    int next = keys;
    for (Aggregate function : functions) {
      ColumnType input =
          function == Aggregate.COUNT_ROWS ? ColumnType.Primitive.LONG : read.get(next++).type();
      output.add(
          new Column(
              0,
              function.name(),
              true,
              function == Aggregate.COUNT ? ColumnType.Primitive.LONG : input));
    }
    return output;
  }
}
