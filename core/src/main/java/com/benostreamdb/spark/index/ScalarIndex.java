package com.benostreamdb.spark.index;

import com.benostreamdb.spark.api.FieldRef;
import com.benostreamdb.spark.api.JsonPath;
import com.benostreamdb.spark.config.SessionSettings;
import com.benostreamdb.spark.types.SparkValues;
import com.benostreamdb.spark.types.TableField;
import java.util.Comparator;
import java.util.List;
import org.apache.iceberg.Schema;

/** An active index that serves filters, with its columns as a query sees them. */
public record ScalarIndex(Index index, List<TableField> columns) {
  public static final String BITMAP = "bitmap";
  public static final String COMPOSITE_BITMAP = "composite_bitmap";
  public static final String BLOOM = "bloom";
  public static final String JSON_PATH = "json_path";

  /** Those that answer the most with the least reading come first. */
  private static final List<String> ALGORITHMS =
      List.of(BITMAP, COMPOSITE_BITMAP, BLOOM, JSON_PATH);

  public static List<ScalarIndex> among(List<Index> indexes, Schema schema) {
    return indexes.stream()
        .filter(
            index -> ALGORITHMS.contains(index.algorithm()) && SessionSettings.LOOKUPS.current())
        .sorted(Comparator.comparing(index -> ALGORITHMS.indexOf(index.algorithm())))
        .map(index -> new ScalarIndex(index, index.columns(schema)))
        .filter(
            index ->
                !index.columns.isEmpty()
                    && index.columns.stream()
                        .allMatch(column -> SparkValues.isPlain(column.field().type())))
        .toList();
  }

  public boolean isBitmap() {
    return index.algorithm().equals(BITMAP) || index.algorithm().equals(COMPOSITE_BITMAP);
  }

  /** Whether it serves {@code =} and {@code IN} on the field. */
  public boolean findsValuesOf(int fieldId) {
    return !index.algorithm().equals(JSON_PATH) && index.fieldIds().contains(fieldId);
  }

  public boolean findsJson(int fieldId, JsonPath path) {
    return index.algorithm().equals(JSON_PATH)
        && index.fieldIds().contains(fieldId)
        && JsonPathKind.paths(index.options()).map(paths -> paths.contains(path)).orElse(true);
  }

  public List<FieldRef> fields() {
    return columns.stream().map(TableField::ref).toList();
  }
}
