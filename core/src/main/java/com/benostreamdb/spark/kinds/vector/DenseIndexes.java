package com.benostreamdb.spark.kinds.vector;

import com.benostreamdb.spark.api.BatchReader;
import com.benostreamdb.spark.api.Engine;
import com.benostreamdb.spark.api.Metric;
import com.benostreamdb.spark.api.ScanRequest;
import com.benostreamdb.spark.api.SegmentSpec;
import com.benostreamdb.spark.common.Context;
import com.benostreamdb.spark.common.config.MetricNames;
import com.benostreamdb.spark.common.task.NamedJob;
import com.benostreamdb.spark.common.task.SparkTaskMonitor;
import com.benostreamdb.spark.common.types.RowPath;
import com.benostreamdb.spark.common.types.TableField;
import com.benostreamdb.spark.index.EngineKind;
import com.benostreamdb.spark.index.Index;
import com.benostreamdb.spark.index.IndexChecks;
import com.benostreamdb.spark.index.IndexQuery;
import com.benostreamdb.spark.source.TableSnapshot;
import com.benostreamdb.spark.storage.parquet.WriteCheck;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.FloatType;
import org.apache.spark.sql.vectorized.ArrowColumnVector;
import org.apache.spark.sql.vectorized.ColumnVector;

/** What all indexes of dense vectors have in common: one column, a metric and a dimension. */
final class DenseIndexes {
  static final String METRIC = "metric";
  private static final long NO_VECTOR = -1;

  private DenseIndexes() {}

  static void checkColumns(String algorithm, List<TableField> columns) {
    TableField column = IndexChecks.onlyColumn(algorithm, columns);
    if (!column.holdsVectors()) {
      throw new IllegalArgumentException(
          "An "
              + algorithm
              + " index needs a vector column, and "
              + column.name()
              + " is "
              + column.sparkType().sql()
              + ". Index an array of numbers, such as ARRAY<FLOAT>");
    }
  }

  static Metric metricIn(Map<String, String> options) {
    return MetricNames.parse(options.getOrDefault(METRIC, "cosine"));
  }

  static boolean serves(Index index, IndexQuery query) {
    return query instanceof IndexQuery.Nearest nearest
        && index.fieldIds().contains(nearest.fieldId())
        && nearest.metric().map(metricIn(index.options())::equals).orElse(true);
  }

  static Optional<WriteCheck> checkWrites(Index index, TableSnapshot table) {
    TableField column = index.columns(table.schema()).get(0);
    return column.holdsVectors()
        ? Optional.of(new DimensionCheck(index, column, RowPath.to(table.schema(), column)))
        : Optional.empty();
  }

  /** Other numbers are kept as doubles. */
  static long elementBytes(TableField column) {
    return column.sparkType() instanceof ArrayType array && array.elementType() instanceof FloatType
        ? Float.BYTES
        : Double.BYTES;
  }

  /** Empty if the index has none yet, and all the rows are null. */
  static Optional<Integer> dimension(Index index, EngineKind.BuildInput input) {
    TableField column = input.columns().get(0);
    return DimensionCheck.dimensionIn(index.trainedState())
        .or(
            () ->
                probe(
                    input.context(),
                    index,
                    column,
                    new ScanRequest(
                        input.rows(), List.of(column.root()), input.contexts().of(input.rows()))));
  }

  private static Optional<Integer> probe(
      Context context, Index index, TableField column, ScanRequest rows) {
    long dimension =
        NamedJob.run(
                context,
                "Find the dimension for index " + index.name(),
                List.of(new DimensionProbe(rows, column.path().size())))
            .get(0);
    if (dimension == 0 || dimension > SegmentSpec.Hnsw.MAX_DIMENSION) {
      throw new IllegalArgumentException(
          "Cannot index "
              + column.name()
              + ": it holds a vector of dimension "
              + dimension
              + ". Use dimensions from 1 to "
              + SegmentSpec.Hnsw.MAX_DIMENSION
              + ", and NULL for a missing vector");
    }
    return dimension == NO_VECTOR ? Optional.empty() : Optional.of((int) dimension);
  }

  /** The length of the first vector that is not null. */
  private record DimensionProbe(ScanRequest rows, int depth) implements NamedJob.Task<Long> {
    @Override
    public Long run(Engine engine) {
      try (BatchReader reader = engine.scan(rows, SparkTaskMonitor.silent())) {

        List<ColumnVector> levels =
            Stream.<ColumnVector>iterate(
                    new ArrowColumnVector(reader.vectors().get(0)), struct -> struct.getChild(0))
                .limit(depth)
                .toList();
        while (reader.next()) {
          OptionalInt present =
              IntStream.range(0, reader.rowCount())
                  .filter(row -> levels.stream().noneMatch(level -> level.isNullAt(row)))
                  .findFirst();
          if (present.isPresent()) {
            return (long) levels.get(depth - 1).getArray(present.getAsInt()).numElements();
          }
        }
        return NO_VECTOR;
      }
    }
  }
}
