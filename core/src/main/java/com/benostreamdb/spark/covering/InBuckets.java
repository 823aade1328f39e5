package com.benostreamdb.spark.covering;

import com.benostreamdb.spark.retrieval.Operation;
import com.benostreamdb.spark.retrieval.SearchExec;
import java.util.Optional;
import org.apache.iceberg.relocated.com.google.common.collect.Iterators;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;

/**
 * Tells Spark that an index's rows need no shuffle. A second input holds the rows of unindexed
 * files, shuffled into the same buckets.
 */
record InBuckets(Operation.Layout buckets, boolean hasRest, long expectedRows)
    implements Operation.Step {
  @Override
  public String name() {
    return "IndexBuckets";
  }

  @Override
  public String describe() {
    return "buckets=" + buckets.partitions() + (buckets.sorted() ? ", sorted" : "");
  }

  @Override
  public Optional<Operation.Layout> layout() {
    return Optional.of(buckets);
  }

  @Override
  public RDD<InternalRow> run(SearchExec node) {
    JavaRDD<InternalRow> indexed = node.input(0).execute().toJavaRDD();
    if (!hasRest) {
      return indexed.rdd();
    }
    JavaRDD<InternalRow> rest = node.input(1).execute().toJavaRDD();
    // Spark takes the place of a shuffle that turned out empty.
    return (rest.getNumPartitions() == 0
            ? indexed
            : indexed.zipPartitions(rest, (first, second) -> Iterators.concat(first, second)))
        .rdd();
  }
}
