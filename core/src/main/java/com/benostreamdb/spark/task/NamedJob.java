package com.benostreamdb.spark.task;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import org.apache.iceberg.util.SerializationUtil;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.SparkSession;

/** Runs tasks as a job that Spark's UI shows by name. It stays in the caller's job group. */
public final class NamedJob {
  private static final String DESCRIPTION = "spark.job.description";

  /** What one task does. It and its result use Java's serialization, since Kryo lacks records. */
  public interface Task<T> extends Serializable {
    T run();
  }

  private NamedJob() {}

  public static <T> List<T> run(String name, List<? extends Task<T>> tasks) {
    JavaSparkContext context =
        JavaSparkContext.fromSparkContext(SparkSession.active().sparkContext());
    String outer = context.getLocalProperty(DESCRIPTION);
    context.setLocalProperty(DESCRIPTION, name);
    try {
      return context
          .parallelize(
              new ArrayList<>(tasks.stream().map(SerializationUtil::serializeToBytes).toList()),
              tasks.size())
          .map(
              task ->
                  SerializationUtil.serializeToBytes(
                      SerializationUtil.<Task<T>>deserializeFromBytes(task).run()))
          .collect()
          .stream()
          .map(SerializationUtil::<T>deserializeFromBytes)
          .toList();
    } finally {
      context.setLocalProperty(DESCRIPTION, outer);
    }
  }
}
