package com.benostreamdb.spark.storage;

import com.benostreamdb.spark.api.EngineException;
import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import java.lang.ref.WeakReference;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.apache.spark.sql.catalyst.QueryPlanningTracker;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What this thread has found in logs since it began to plan its query. One look at each is enough
 * for the query to see every commit from before it.
 */
final class CheckedLogs {
  private static final Logger LOG = LoggerFactory.getLogger(CheckedLogs.class);

  /** A DataFrame that is run long after it was analysed looks again. */
  private static final long LIFE_NANOS = TimeUnit.SECONDS.toNanos(1);

  private record Round(
      WeakReference<QueryPlanningTracker> query,
      long commits,
      long startNanos,
      long startMillis,
      Map<String, Optional<?>> versions,
      Deque<Map<String, Supplier<Optional<?>>>> used) {}

  private static final AtomicLong COMMITS = new AtomicLong();
  private static final ThreadLocal<Round> ROUND = new ThreadLocal<>();

  /** That of the thread which this one helps. */
  private static final ThreadLocal<Round> LENT = new ThreadLocal<>();

  /** Those of a catalog, a table and its indexes, and some to spare. */
  private static final int MAX_LOGS_OF_TABLE = 6;

  /**
   * By table, the folders of the logs that were used after it was named, and a quick check of each.
   */
  private static final Cache<ScopedPath, Map<String, Supplier<Optional<?>>>> USED =
      Caffeine.newBuilder().maximumSize(1000).executor(Runnable::run).build();

  private CheckedLogs() {}

  static long commits() {
    return COMMITS.get();
  }

  static void forget() {
    COMMITS.incrementAndGet();
  }

  /** By folder. The caller adds to them. Outside planning there are none. */
  static Map<String, Optional<?>> versions() {
    return round().versions;
  }

  /** {@code check} gives the log's last version if that is as it was, and may run on any thread. */
  static void noteUse(String folder, Supplier<Optional<?>> check) {
    Map<String, Supplier<Optional<?>>> used = round().used.peek();
    if (used != null && used.size() < MAX_LOGS_OF_TABLE) {
      used.putIfAbsent(folder, check);
    }
  }

  /** {@code firstReads} should read most of those logs, if no earlier query has named the table. */
  static void lookAhead(String warehouse, String table, List<Runnable> firstReads) {
    if (Store.of(warehouse).isEmpty() || QueryPlanningTracker.get().isEmpty()) {
      return;
    }
    Round round = round();
    Map<String, Supplier<Optional<?>>> used = new ConcurrentHashMap<>();
    round.used.push(used);
    Map<String, Supplier<Optional<?>>> before =
        USED.asMap().put(ScopedPath.of(warehouse + "#" + table), used);
    if (before == null) {
      together(firstReads);
      return;
    }
    List<Map.Entry<String, Supplier<Optional<?>>>> open =
        before.entrySet().stream()
            .filter(log -> !round.versions.containsKey(log.getKey()))
            .toList();
    List<Optional<?>> found = Parallel.map(open, log -> unlessFailing(log.getValue()));
    for (int at = 0; at < open.size(); at++) {
      if (found.get(at).isPresent()) {
        round.versions.put(open.get(at).getKey(), found.get(at));
      }
    }
  }

  /** Runs reads at once for this thread's query, which meets any of their errors again. */
  static void together(List<Runnable> reads) {
    Round round = round();
    Parallel.map(
        reads,
        read -> {
          LENT.set(round);
          try {
            read.run();
          } catch (RuntimeException e) {
            LOG.debug("A read ahead has failed", e);
          } finally {
            LENT.remove();
          }
          return read;
        });
  }

  /** The query may not need the log, and meets the error again if it does. */
  private static Optional<?> unlessFailing(Supplier<Optional<?>> check) {
    try {
      return check.get();
    } catch (EngineException e) {
      return Optional.empty();
    }
  }

  private static Round round() {
    Round lent = LENT.get();
    if (lent != null && lent.commits == COMMITS.get()) {
      return lent;
    }
    QueryPlanningTracker query = QueryPlanningTracker.get().getOrElse(() -> null);
    Round round = ROUND.get();
    if (query == null
        || round == null
        || round.commits != COMMITS.get()
        || System.nanoTime() - round.startNanos > LIFE_NANOS
        || !(round.query.refersTo(query) || beganBefore(query, round.startMillis))) {
      round =
          new Round(
              new WeakReference<>(query),
              COMMITS.get(),
              System.nanoTime(),
              System.currentTimeMillis(),
              new ConcurrentHashMap<>(),
              new ArrayDeque<>());
      if (query != null) {
        ROUND.set(round);
      }
    }
    return round;
  }

  /**
   * A table function has its table analysed as a query of its own, whose looks serve the outer one
   * too.
   */
  private static boolean beganBefore(QueryPlanningTracker query, long millis) {
    long earliest = System.currentTimeMillis() - TimeUnit.NANOSECONDS.toMillis(LIFE_NANOS);
    return query
        .phases()
        .valuesIterator()
        .exists(phase -> earliest < phase.startTimeMs() && phase.startTimeMs() < millis);
  }
}
