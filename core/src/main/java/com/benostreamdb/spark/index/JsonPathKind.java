package com.benostreamdb.spark.index;

import com.benostreamdb.spark.api.FileSlice;
import com.benostreamdb.spark.api.JsonPath;
import com.benostreamdb.spark.api.SegmentSpec;
import com.benostreamdb.spark.config.NativeMemory;
import com.benostreamdb.spark.config.SessionSettings;
import com.benostreamdb.spark.iceberg.TableContexts;
import com.benostreamdb.spark.types.TableField;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.iceberg.types.Type;

/** Defines and plans {@code json_path} indexes. */
final class JsonPathKind implements EngineKind {
  private static final String PATHS = "paths";

  // Documents with more or longer values make a build spill.
  private static final int USUAL_VALUES = 8;
  private static final int BYTES_PER_VALUE = 64;

  /** Empty stands for all paths. */
  static Optional<List<JsonPath>> paths(Map<String, String> options) {
    return Optional.ofNullable(options.get(PATHS)).map(JsonPaths::parseList);
  }

  @Override
  public Map<String, String> settle(List<TableField> columns, Map<String, String> options) {
    TableField column = EngineKind.onlyColumn(ScalarIndex.JSON_PATH, columns);
    if (column.field().type().typeId() != Type.TypeID.STRING) {
      throw new IllegalArgumentException(
          "A json_path index needs JSON text, and "
              + column.name()
              + " is "
              + column.sparkType().sql()
              + ". Index a STRING column");
    }
    IndexKind.checkOptions(ScalarIndex.JSON_PATH, options, List.of(PATHS));
    return paths(options).isPresent() ? Map.copyOf(options) : Map.of();
  }

  @Override
  public EngineKind.BuildPlan plan(
      Index index, List<TableField> columns, List<FileSlice> rows, TableContexts contexts) {
    Optional<List<JsonPath>> paths = paths(index.options());
    return new EngineKind.BuildPlan(
        new SegmentSpec.JsonPaths(
            columns.get(0).ref(),
            paths.orElse(null),
            NativeMemory.forTask(SessionSettings.BUILD_MEMORY)),
        (long) BYTES_PER_VALUE * paths.map(List::size).orElse(USUAL_VALUES),
        Map.of());
  }
}
