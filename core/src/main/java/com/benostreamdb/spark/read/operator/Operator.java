package com.benostreamdb.spark.read.operator;

import com.benostreamdb.spark.common.Context;
import com.benostreamdb.spark.index.FallbackReason;
import com.benostreamdb.spark.read.scan.ScanPlan;
import java.io.Serializable;
import java.util.List;
import java.util.Optional;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/**
 * One of our operations in Spark's plan. It is a record, and names what it works on.
 *
 * <p>Spark sees each {@link Input} among its fields as a child, and each expression, alone or in a
 * list, as one of the node's. When a rule changes them, the record is made anew. Its other fields
 * pass through unchanged, and equal ones have to give the same rows.
 */
public interface Operator {
  /** A record inside an operator, whose inputs and expressions Spark sees too. */
  interface Part {}

  /** Rows lie in the partitions that Spark's hash of the columns at these places gives. */
  record Layout(List<Integer> keys, int partitions, boolean sorted) implements Serializable {}

  String name();

  List<Attribute> output();

  /** What EXPLAIN shows after the columns. */
  default String describe() {
    return "";
  }

  /** About how many rows it gives for each row of its first input, or in all if it has none. */
  default long expectedRows() {
    return 1;
  }

  /** What was asked for. It passes its inputs' columns on, so that Spark prunes them. */
  interface Request extends Operator {
    /** The steps that answer it in the query. They may lack columns that are not {@code needed}. */
    LogicalPlan plan(Context context, LogicalPlan query, AttributeSet needed);

    /** A plan for the filter above it, with as much of that as it can move into an input. */
    default LogicalPlan pushDown(Filter filter) {
      return filter;
    }
  }

  /** What the optimizer has put in the place of a request. */
  interface Step extends Operator {
    default Optional<Layout> layout() {
      return Optional.empty();
    }

    default boolean usesDevices() {
      return false;
    }

    /** Set if it reads a table in its own tasks. */
    default Optional<ScanPlan> scanned() {
      return Optional.empty();
    }

    /** Set if it ranks rows without an index. */
    default Optional<FallbackReason> unindexedRanking() {
      return Optional.empty();
    }

    /** The rows of the output, in Spark's unsafe form. */
    RDD<InternalRow> run(OperatorExec node);
  }

  /** A step that stands for its one input, a scan, and so gives batches where that does. */
  interface ColumnarStep extends Step {
    RDD<ColumnarBatch> runColumnar(OperatorExec node);
  }
}
