package com.benostreamdb.spark.config;

import java.util.Optional;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;

/** The budget of the engine's heap, which all tasks of a JVM share. */
public final class NativeMemory {
  static final Setting<Long> BUDGET = Setting.bytes("spark.benostream.native.memory", 0);
  private static final long DEFAULT_SHARE = 1L << 30;

  private NativeMemory() {}

  /** The default has a share for each task, one for the caches and one to spare. */
  public static long budget() {
    return stated().orElseGet(() -> DEFAULT_SHARE * (2 + taskSlots()));
  }

  /** What a task may plan to use. Half of the budget is left for what it reads and writes. */
  public static long forTask(Setting<Long> wanted) {
    return stated()
        .map(budget -> Math.min(wanted.current(), budget / 2 / taskSlots()))
        .orElseGet(wanted::current);
  }

  private static Optional<Long> stated() {
    return application().map(conf -> conf.get(BUDGET.key(), null)).map(BUDGET::parse);
  }

  private static int taskSlots() {
    int cores = Runtime.getRuntime().availableProcessors();
    return application()
        .map(conf -> conf.getInt("spark.executor.cores", cores) / conf.getInt("spark.task.cpus", 1))
        .filter(slots -> slots > 0)
        .orElse(cores);
  }

  private static Optional<SparkConf> application() {
    return Optional.ofNullable(SparkEnv.get()).map(SparkEnv::conf);
  }
}
