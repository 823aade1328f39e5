package com.benostreamdb.spark.storage;

import java.lang.ref.WeakReference;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.spark.sql.catalyst.QueryPlanningTracker;

/**
 * What this thread has found in logs since it began to plan its query. One look at each is enough
 * for the query to see every commit from before it.
 */
final class CheckedLogs {
  /** A DataFrame that is run long after it was analysed looks again. */
  private static final long LIFE_NANOS = TimeUnit.SECONDS.toNanos(1);

  private record Round(
      WeakReference<QueryPlanningTracker> query,
      long commits,
      long startNanos,
      Map<String, Optional<?>> versions) {}

  private static final AtomicLong COMMITS = new AtomicLong();
  private static final ThreadLocal<Round> ROUND = new ThreadLocal<>();

  private CheckedLogs() {}

  static long commits() {
    return COMMITS.get();
  }

  static void forget() {
    COMMITS.incrementAndGet();
  }

  /** By folder. The caller adds to them. Outside planning there are none. */
  static Map<String, Optional<?>> versions() {
    QueryPlanningTracker query = QueryPlanningTracker.get().getOrElse(() -> null);
    Round round = ROUND.get();
    if (query == null) {
      return new HashMap<>();
    } else if (round == null
        || !round.query.refersTo(query)
        || round.commits != COMMITS.get()
        || System.nanoTime() - round.startNanos > LIFE_NANOS) {
      round =
          new Round(new WeakReference<>(query), COMMITS.get(), System.nanoTime(), new HashMap<>());
      ROUND.set(round);
    }
    return round.versions;
  }
}
