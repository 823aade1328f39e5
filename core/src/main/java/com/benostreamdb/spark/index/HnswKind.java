package com.benostreamdb.spark.index;

import static java.util.Objects.requireNonNull;

import com.benostreamdb.spark.api.BatchReader;
import com.benostreamdb.spark.api.FileSlice;
import com.benostreamdb.spark.api.Metric;
import com.benostreamdb.spark.api.ScanRequest;
import com.benostreamdb.spark.api.SegmentSpec;
import com.benostreamdb.spark.config.MetricNames;
import com.benostreamdb.spark.config.Setting;
import com.benostreamdb.spark.iceberg.TableContexts;
import com.benostreamdb.spark.jni.NativeEngine;
import com.benostreamdb.spark.task.NamedJob;
import com.benostreamdb.spark.task.SparkTaskMonitor;
import com.benostreamdb.spark.types.TableField;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.FloatType;
import org.apache.spark.sql.vectorized.ArrowColumnVector;
import org.apache.spark.sql.vectorized.ColumnVector;

/** Defines and plans {@code hnsw} indexes, and their quantized kinds. */
record HnswKind(String algorithm) implements EngineKind {
  private static final Setting<Integer> M = Setting.count("m", 16, 2, 256);
  private static final Setting<Integer> EF_CONSTRUCTION =
      Setting.count("ef_construction", 200, 1, 10_000);
  private static final Setting<Integer> SUBSPACES =
      Setting.count("subspaces", 1, 1, SegmentSpec.Hnsw.MAX_DIMENSION);
  private static final int DIMENSIONS_PER_SUBSPACE = 4;
  private static final long NO_VECTOR = -1;
  private static final int FORMAT_VERSION = 2;

  @Override
  public int formatVersion() {
    return FORMAT_VERSION;
  }

  /** Under dot, the links of version 1 miss the long vectors, which are the answers. */
  @Override
  public int earliestUsableFormat(Index index) {
    return new HnswIndex(index).metric() == Metric.DOT ? 2 : 1;
  }

  @Override
  public Map<String, String> settle(List<TableField> columns, Map<String, String> options) {
    TableField column = EngineKind.onlyColumn(algorithm, columns);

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
    List<String> valid = new ArrayList<>(List.of(HnswIndex.METRIC, M.key(), EF_CONSTRUCTION.key()));
    if (codec() == SegmentSpec.Codec.Kind.PRODUCT) {
      valid.add(SUBSPACES.key());
    }
    IndexKind.checkOptions(algorithm, options, valid);
    Map<String, String> settled =
        new TreeMap<>(
            Map.of(
                HnswIndex.METRIC,
                MetricNames.of(MetricNames.parse(options.getOrDefault(HnswIndex.METRIC, "cosine"))),
                M.key(),
                M.from(options).toString(),
                EF_CONSTRUCTION.key(),
                EF_CONSTRUCTION.from(options).toString()));
    if (options.containsKey(SUBSPACES.key())) {
      settled.put(SUBSPACES.key(), SUBSPACES.from(options).toString());
    }
    return settled;
  }

  private SegmentSpec.Codec.Kind codec() {
    return requireNonNull(HnswIndex.CODECS.get(algorithm));
  }

  private static int subspaces(Index index, Optional<Integer> dimension) {
    if (!index.options().containsKey(SUBSPACES.key())) {
      return Math.max(1, dimension.orElse(1) / DIMENSIONS_PER_SUBSPACE);
    }
    int subspaces = SUBSPACES.from(index.options());
    if (subspaces > dimension.orElse(subspaces)) {
      throw new IllegalArgumentException(
          "The index "
              + index.name()
              + " has "
              + subspaces
              + " subspaces, and its vectors have the dimension "
              + dimension.get()
              + ". Use at most that many subspaces, or leave the option out");
    }
    return subspaces;
  }

  @Override
  public EngineKind.BuildPlan plan(
      Index index, List<TableField> columns, List<FileSlice> rows, TableContexts contexts) {
    HnswIndex hnsw = new HnswIndex(index);
    Optional<Integer> known =
        hnsw.dimension()
            .or(
                () ->
                    probe(
                        index,
                        columns.get(0),
                        new ScanRequest(rows, List.of(columns.get(0).root()), contexts.of(rows))));
    // Rows that are all null fit any dimension, and fix none.
    int dimension = known.orElse(1);
    int m = M.from(index.options());
    SegmentSpec spec =
        new SegmentSpec.Hnsw(
            columns.get(0).ref(),
            hnsw.metric(),
            dimension,
            m,
            EF_CONSTRUCTION.from(index.options()),
            new SegmentSpec.Codec(codec(), subspaces(index, known)));
    // The graph is built on scalar codes, whichever are stored.
    long codeBytes = codec() == SegmentSpec.Codec.Kind.SCALAR ? 1 : 2;
    // Other numbers are kept as doubles, unless floats hold them all.
    boolean areFloats =
        columns.get(0).sparkType() instanceof ArrayType array
            && array.elementType() instanceof FloatType;
    long elementBytes = areFloats ? Float.BYTES : Double.BYTES;
    long bytesPerRow = (elementBytes + codeBytes) * dimension + 4L * m * Integer.BYTES + 128;
    return new EngineKind.BuildPlan(
        spec,
        bytesPerRow,
        known.map(value -> Map.of(HnswIndex.DIMENSION, value.toString())).orElse(Map.of()));
  }

  private static Optional<Integer> probe(Index index, TableField column, ScanRequest rows) {
    long dimension =
        NamedJob.run(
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
    public Long run() {
      try (BatchReader reader = NativeEngine.get().scan(rows, SparkTaskMonitor.silent())) {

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
