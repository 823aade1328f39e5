package com.benostreamdb.spark.retrieval;

import java.io.Serializable;
import java.util.List;
import java.util.Optional;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/** What a {@link SearchNode} does. Equal operations give the same rows. */
public interface Operation {
  String name();

  String describe();

  /** Whether the second child's columns can be null where they otherwise cannot. */
  default boolean isOuter() {
    return false;
  }

  /** Rows lie in the partitions that Spark's hash of the columns at these places gives. */
  record Layout(List<Integer> keys, int partitions, boolean sorted) implements Serializable {}

  /** What was asked for. Its node passes its children's columns on, so that Spark prunes them. */
  interface Request extends Operation {}

  /** What the optimizer rule has put in the place of a request. */
  interface Step extends Operation {
    default Optional<Layout> layout() {
      return Optional.empty();
    }

    default boolean usesDevices() {
      return false;
    }

    /** The rows of the node's output, in Spark's unsafe form. */
    RDD<InternalRow> run(SearchExec node);
  }

  /** A step that stands for its one input, a scan, and so gives batches where that does. */
  interface ColumnarStep extends Step {
    RDD<ColumnarBatch> runColumnar(SearchExec node);
  }

  /** About how many rows it gives for each row of its first child, or in all if it has none. */
  long expectedRows();
}
