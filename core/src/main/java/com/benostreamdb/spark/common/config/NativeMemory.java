package com.benostreamdb.spark.common.config;

import com.benostreamdb.spark.api.MemoryLimits;
import java.util.Optional;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.apache.spark.sql.internal.SQLConf;

/** The budget of the engine's heap, which all tasks of a JVM share. */
public final class NativeMemory {
  static final Setting<Long> BUDGET = Setting.bytes("spark.benostream.native.memory");
  private static final long DEFAULT_SHARE = 1L << 30;

  private NativeMemory() {}

  /** Those of this JVM. The default has a share for each task, one for caches and one to spare. */
  public static MemoryLimits limits() {
    SparkEnv env = SparkEnv.get();
    SparkConf conf = application();
    Optional<ContainerMemory> container =
        env == null || env.executorId().equals("driver")
            ? ContainerMemory.ofDriver(conf)
            : ContainerMemory.ofExecutors(conf);
    int slots = taskSlots(conf);
    long budget =
        stated(conf)
            .or(() -> container.map(memory -> memory.reserveIn(env)))
            .orElse(DEFAULT_SHARE * (2 + slots));
    // YARN counts the pages of mapped files too, where Kubernetes has the system evict them.
    boolean countsMaps = container.isPresent() && ContainerMemory.isYarn(conf);
    return new MemoryLimits(budget, slots, countsMaps ? budget / 2 : Long.MAX_VALUE);
  }

  /** What a task may plan to use. Half of the budget is left for what it reads and writes. */
  public static long forTask(Setting<Long> wanted) {
    return forTask(wanted.current(), 2);
  }

  /** The wanted bytes, or else that part of a task's share of the executors' budget. */
  public static long forTask(long wanted, int parts) {
    SparkConf conf = application();
    return stated(conf)
        .or(() -> ContainerMemory.ofExecutors(conf).map(ContainerMemory::bytes))
        .map(budget -> Math.min(wanted, budget / parts / taskSlots(conf)))
        .orElse(wanted);
  }

  /** One session cannot change what all share. */
  static void refuseBudgetOfSession() {
    String asked = SQLConf.get().getConfString(BUDGET.key(), null);
    if (asked != null && !stated(application()).equals(Optional.of(BUDGET.parse(asked)))) {
      throw new IllegalArgumentException(
          BUDGET.key()
              + " is read from the SparkContext, which was started without this value. Remove it"
              + " with RESET, and set it in the SparkConf or with --conf");
    }
  }

  private static Optional<Long> stated(SparkConf conf) {
    return Optional.ofNullable(conf.get(BUDGET.key(), null)).map(BUDGET::parse);
  }

  private static int taskSlots(SparkConf conf) {
    int usual =
        ContainerMemory.ofExecutors(conf).isPresent()
            ? 1
            : Runtime.getRuntime().availableProcessors();
    return Math.max(
        1, conf.getInt("spark.executor.cores", usual) / conf.getInt("spark.task.cpus", 1));
  }

  private static SparkConf application() {
    SparkEnv env = SparkEnv.get();
    return env == null ? new SparkConf(/* loadDefaults= */ false) : env.conf();
  }
}
