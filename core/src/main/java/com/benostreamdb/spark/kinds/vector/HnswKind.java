package com.benostreamdb.spark.kinds.vector;

import static java.util.Objects.requireNonNull;

import com.benostreamdb.spark.api.Effort;
import com.benostreamdb.spark.api.Metric;
import com.benostreamdb.spark.api.SegmentSpec;
import com.benostreamdb.spark.common.config.MetricNames;
import com.benostreamdb.spark.common.config.SessionSettings;
import com.benostreamdb.spark.common.config.Setting;
import com.benostreamdb.spark.common.types.TableField;
import com.benostreamdb.spark.index.EngineKind;
import com.benostreamdb.spark.index.Index;
import com.benostreamdb.spark.index.IndexChecks;
import com.benostreamdb.spark.index.IndexQuery;
import com.benostreamdb.spark.source.TableSnapshot;
import com.benostreamdb.spark.storage.parquet.WriteCheck;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** Defines, builds and queries {@code hnsw} indexes, and their quantized kinds. */
public final class HnswKind implements EngineKind {
  public static final String ALGORITHM = "hnsw";

  private static final Map<String, SegmentSpec.Codec.Kind> CODECS =
      Map.of(
          ALGORITHM,
          SegmentSpec.Codec.Kind.SCALAR,
          "hnsw_tq8",
          SegmentSpec.Codec.Kind.TURBO8,
          "hnsw_tq4",
          SegmentSpec.Codec.Kind.TURBO4,
          "hnsw_pq",
          SegmentSpec.Codec.Kind.PRODUCT);

  private static final Setting<Integer> M = Setting.count("m", 16, 2, 256);
  private static final Setting<Integer> EF_CONSTRUCTION =
      Setting.count("ef_construction", 200, 1, 10_000);
  private static final Setting<Integer> SUBSPACES =
      Setting.count("subspaces", 1, 1, SegmentSpec.Hnsw.MAX_DIMENSION);
  private static final int DIMENSIONS_PER_SUBSPACE = 4;

  private static final int FORMAT_VERSION = 2;

  @Override
  public int formatVersion() {
    return FORMAT_VERSION;
  }

  @Override
  public boolean dropsEntries() {
    return true;
  }

  /** Under dot, the links of version 1 miss the long vectors, which are the answers. */
  @Override
  public int minUsableFormat(Index index) {
    return DenseIndexes.metricIn(index.options()) == Metric.DOT ? 2 : 1;
  }

  @Override
  public List<String> algorithms() {
    return List.copyOf(CODECS.keySet());
  }

  @Override
  public Map<String, String> validate(
      String algorithm, List<TableField> columns, Map<String, String> options) {
    DenseIndexes.checkColumns(algorithm, columns);
    List<String> valid =
        new ArrayList<>(List.of(DenseIndexes.METRIC, M.key(), EF_CONSTRUCTION.key()));
    if (CODECS.get(algorithm) == SegmentSpec.Codec.Kind.PRODUCT) {
      valid.add(SUBSPACES.key());
    }
    IndexChecks.checkOptions(algorithm, options, valid);
    Map<String, String> validated =
        new TreeMap<>(
            Map.of(
                DenseIndexes.METRIC,
                MetricNames.of(DenseIndexes.metricIn(options)),
                M.key(),
                M.from(options).toString(),
                EF_CONSTRUCTION.key(),
                EF_CONSTRUCTION.from(options).toString()));
    if (options.containsKey(SUBSPACES.key())) {
      validated.put(SUBSPACES.key(), SUBSPACES.from(options).toString());
    }
    return validated;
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
  public BuildPlan plan(Index index, BuildInput input) {
    SegmentSpec.Codec.Kind codec = requireNonNull(CODECS.get(index.algorithm()));
    Optional<Integer> known = DenseIndexes.dimension(index, input);
    // Rows that are all null fit any dimension, and fix none.
    int dimension = known.orElse(1);
    int m = M.from(index.options());
    SegmentSpec spec =
        new SegmentSpec.Hnsw(
            input.columns().get(0).ref(),
            DenseIndexes.metricIn(index.options()),
            dimension,
            m,
            EF_CONSTRUCTION.from(index.options()),
            new SegmentSpec.Codec(codec, subspaces(index, known)));
    // The graph is built on scalar codes, whichever are stored.
    long codeBytes = codec == SegmentSpec.Codec.Kind.SCALAR ? 1 : 2;
    long elementBytes = DenseIndexes.elementBytes(input.columns().get(0));
    long bytesPerRow = (elementBytes + codeBytes) * dimension + 4L * m * Integer.BYTES + 128;
    return new BuildPlan(spec, bytesPerRow, known.map(DimensionCheck::stateOf).orElse(Map.of()));
  }

  @Override
  public boolean buildsOnDevices(Index index) {
    return CODECS.get(index.algorithm()) == SegmentSpec.Codec.Kind.PRODUCT;
  }

  @Override
  public boolean serves(Index index, List<TableField> columns, IndexQuery query) {
    return DenseIndexes.serves(index, query);
  }

  @Override
  public Map<String, Number> optionsIn(Effort effort) {
    return Map.of(SessionSettings.SEARCH_EF.optionName(), effort.ef());
  }

  @Override
  public Optional<WriteCheck> checkWrites(Index index, TableSnapshot table) {
    return DenseIndexes.checkWrites(index, table);
  }
}
