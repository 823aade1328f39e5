package com.benostreamdb.spark.task;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.SparkSession;

/** Runs tasks as a job that Spark's UI shows by name. It stays in the caller's job group. */
public final class NamedJob {
  private static final String DESCRIPTION = "spark.job.description";

  private NamedJob() {}

  /**
   * Only task numbers and results pass through the user's serializer, so both are plain numbers.
   */
  public static List<Long> run(
      String name, int tasks, org.apache.spark.api.java.function.Function<Integer, Long> task) {
    JavaSparkContext context =
        JavaSparkContext.fromSparkContext(SparkSession.active().sparkContext());
    String outer = context.getLocalProperty(DESCRIPTION);
    context.setLocalProperty(DESCRIPTION, name);
    try {
      return context
          .parallelize(new ArrayList<>(IntStream.range(0, tasks).boxed().toList()), tasks)
          .map(task)
          .collect();
    } finally {
      context.setLocalProperty(DESCRIPTION, outer);
    }
  }
}
