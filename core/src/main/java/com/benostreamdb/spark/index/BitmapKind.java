package com.benostreamdb.spark.index;

import com.benostreamdb.spark.api.FileSlice;
import com.benostreamdb.spark.api.SegmentSpec;
import com.benostreamdb.spark.config.NativeMemory;
import com.benostreamdb.spark.config.SessionSettings;
import com.benostreamdb.spark.iceberg.TableContexts;
import com.benostreamdb.spark.types.ColumnNames;
import com.benostreamdb.spark.types.TableField;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.iceberg.types.Type;

/** Defines and plans {@code bitmap} and {@code composite_bitmap} indexes. */
record BitmapKind(String algorithm) implements EngineKind {
  private static final int MAX_COLUMNS = 16;

  // Longer keys make a build spill.
  private static final int ENTRY_BYTES = 32;
  private static final int USUAL_TEXT_BYTES = 48;

  @Override
  public Map<String, String> settle(List<TableField> columns, Map<String, String> options) {
    if (algorithm.equals(ScalarIndex.BITMAP)) {
      EngineKind.onlyColumn(algorithm, columns);
    } else if (columns.isEmpty()
        || columns.size() > MAX_COLUMNS
        || Set.copyOf(columns).size() < columns.size()) {
      throw new IllegalArgumentException(
          "A composite_bitmap index cannot hold ("
              + ColumnNames.toList(columns)
              + "). List up to "
              + MAX_COLUMNS
              + " columns, each of them once");
    }
    columns.forEach(column -> IndexKind.checkScalar(algorithm, column));
    IndexKind.checkOptions(algorithm, options, List.of());
    return Map.of();
  }

  @Override
  public EngineKind.BuildPlan plan(
      Index index, List<TableField> columns, List<FileSlice> rows, TableContexts contexts) {
    long bytesPerRow =
        columns.stream()
            .map(column -> column.field().type().typeId())
            .mapToLong(
                type ->
                    ENTRY_BYTES
                        + (type == Type.TypeID.STRING || type == Type.TypeID.BINARY
                            ? USUAL_TEXT_BYTES
                            : Long.BYTES))
            .sum();
    return new EngineKind.BuildPlan(
        new SegmentSpec.Bitmap(
            columns.stream().map(TableField::ref).toList(),
            NativeMemory.forTask(SessionSettings.BUILD_MEMORY)),
        bytesPerRow,
        Map.of());
  }
}
