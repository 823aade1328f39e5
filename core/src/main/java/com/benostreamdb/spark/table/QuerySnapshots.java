package com.benostreamdb.spark.table;

import com.benostreamdb.spark.iceberg.IcebergTable;
import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.spark.sql.catalyst.QueryPlanningTracker;
import scala.Option;

/** Gives all scans of a table in one query the same snapshot. */
final class QuerySnapshots {
  /**
   * A DataFrame lends its tracker to each of its writes, which the last optimization tells apart.
   */
  private record Pin(Optional<Long> lastOptimizedAt, String location, String uuid, int schemaId) {}

  private static final Cache<QueryPlanningTracker, Map<Pin, IcebergTable>> BY_QUERY =
      Caffeine.newBuilder().weakKeys().executor(Runnable::run).build();

  private QuerySnapshots() {}

  static IcebergTable latestOf(IcebergTable loaded) {
    Option<QueryPlanningTracker> query = QueryPlanningTracker.get();
    if (query.isEmpty()) {
      return loaded.refresh();
    }
    Option<QueryPlanningTracker.PhaseSummary> last =
        query.get().phases().get(QueryPlanningTracker.OPTIMIZATION());
    Pin pin =
        new Pin(
            last.isEmpty() ? Optional.empty() : Optional.of(last.get().endTimeMs()),
            loaded.location(),
            loaded.uuid(),
            loaded.schema().schemaId());
    Map<Pin, IcebergTable> pins = BY_QUERY.get(query.get(), tracker -> new ConcurrentHashMap<>());
    pins.keySet().removeIf(earlier -> !earlier.lastOptimizedAt().equals(pin.lastOptimizedAt()));
    return pins.computeIfAbsent(pin, key -> loaded.refresh());
  }
}
