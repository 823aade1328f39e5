package com.benostreamdb.spark.read.foreign;

import com.benostreamdb.spark.api.EngineException;
import com.benostreamdb.spark.common.Context;
import com.benostreamdb.spark.index.Index;
import com.benostreamdb.spark.index.StoredIndexes;
import com.benostreamdb.spark.source.TableSnapshot;
import com.benostreamdb.spark.source.foreign.ForeignLog;
import com.benostreamdb.spark.source.foreign.ForeignSource;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.apache.iceberg.Schema;
import org.apache.spark.sql.catalyst.expressions.Expression;

/** A foreign table with the indexes that a warehouse of the session holds for it. */
public record IndexedSource(
    Context context, ForeignSource source, ForeignLog log, List<Index> indexes) {
  /** Empty unless one of the top-level columns has an index that our scan searches. */
  public static Optional<IndexedSource> find(
      Context context, ForeignSource source, Set<String> columns) {
    return find(context, source)
        .filter(
            found -> {
              Schema schema = source.columns(found.log);
              return found.indexes.stream()
                  .filter(index -> index.kind().servesScans())
                  .flatMap(index -> index.columns(schema).stream())
                  .anyMatch(column -> columns.contains(column.names().get(0)));
            });
  }

  public static Optional<IndexedSource> find(Context context, ForeignSource source) {
    return ForeignLog.candidates(context, source.id())
        .map(
            log ->
                new IndexedSource(context, source, log, storedIn(log, StoredIndexes::maintained)))
        .filter(found -> !found.indexes.isEmpty())
        .findFirst();
  }

  /** Dropped ones count too. */
  static boolean hasIndexes(Context context, ForeignSource source) {
    return ForeignLog.candidates(context, source.id())
        .anyMatch(log -> !storedIn(log, StoredIndexes::all).isEmpty());
  }

  private static List<Index> storedIn(ForeignLog log, Function<StoredIndexes, List<Index>> choice) {
    try {
      return choice.apply(StoredIndexes.of(log));
    } catch (EngineException e) {
      if (e.kind() != EngineException.Kind.STORAGE) {
        throw e;
      }
      throw new EngineException(
          e.kind(),
          "A foreign table's indexes may lie in the warehouse of any BenoStream catalog of the"
              + " session, and one cannot be read. Correct that catalog's settings, or start"
              + " without it. "
              + e.getMessage(),
          e);
    }
  }

  public String name() {
    return source.name();
  }

  public TableSnapshot read(List<Expression> filters) {
    return source.read(context, log, filters);
  }
}
