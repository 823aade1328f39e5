package com.benostreamdb.spark.index;

import com.benostreamdb.spark.api.FileSlice;
import com.benostreamdb.spark.api.SegmentSpec;
import com.benostreamdb.spark.config.Setting;
import com.benostreamdb.spark.iceberg.TableContexts;
import com.benostreamdb.spark.types.TableField;
import java.util.List;
import java.util.Map;

/** Defines and plans {@code bloom} indexes. */
final class BloomKind implements EngineKind {
  private static final Setting<Double> FPP = Setting.share("fpp", 0.01, 1e-9, 0.5);
  private static final int BYTES_PER_ROW = 24;

  @Override
  public Map<String, String> settle(List<TableField> columns, Map<String, String> options) {
    IndexKind.checkScalar(ScalarIndex.BLOOM, EngineKind.onlyColumn(ScalarIndex.BLOOM, columns));
    IndexKind.checkOptions(ScalarIndex.BLOOM, options, List.of(FPP.key()));
    return Map.of(FPP.key(), FPP.from(options).toString());
  }

  @Override
  public EngineKind.BuildPlan plan(
      Index index, List<TableField> columns, List<FileSlice> rows, TableContexts contexts) {
    return new EngineKind.BuildPlan(
        new SegmentSpec.Bloom(columns.get(0).ref(), FPP.from(index.options())),
        BYTES_PER_ROW,
        Map.of());
  }
}
