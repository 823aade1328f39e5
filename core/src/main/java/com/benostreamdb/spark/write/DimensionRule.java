package com.benostreamdb.spark.write;

import com.benostreamdb.spark.iceberg.IcebergTable;
import com.benostreamdb.spark.index.HnswIndex;
import com.benostreamdb.spark.index.Index;
import com.benostreamdb.spark.types.TableField;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import org.apache.iceberg.types.Types;
import org.apache.spark.sql.catalyst.InternalRow;

/** Refuses a vector that the column's index could not hold. {@code ordinals} lead to the column. */
record DimensionRule(
    String column, String index, int dimension, List<Integer> ordinals, List<Integer> structSizes)
    implements Serializable {
  static List<DimensionRule> of(IcebergTable table, List<Index> indexes) {
    List<DimensionRule> rules = new ArrayList<>();
    for (HnswIndex index : HnswIndex.among(indexes)) {
      index
          .dimension()
          .ifPresent(
              dimension ->
                  TableField.withId(table.schema(), index.fieldId())
                      .filter(TableField::holdsVectors)
                      .ifPresent(
                          column -> rules.add(of(table, column, index.index().name(), dimension))));
    }
    return rules;
  }

  private static DimensionRule of(
      IcebergTable table, TableField column, String index, int dimension) {
    List<Integer> ordinals = new ArrayList<>();
    List<Integer> structSizes = new ArrayList<>();
    org.apache.iceberg.types.Type parent = table.schema().asStruct();
    for (Types.NestedField step : column.path()) {
      ordinals.add(parent.asStructType().fields().indexOf(step));
      structSizes.add(parent.asStructType().fields().size());
      parent = step.type();
    }
    return new DimensionRule(column.name(), index, dimension, ordinals, structSizes);
  }

  void check(InternalRow row) {
    InternalRow holder = row;
    int level = 0;
    while (!holder.isNullAt(ordinals.get(level))) {
      if (level == ordinals.size() - 1) {
        checkLength(holder.getArray(ordinals.get(level)).numElements());
        return;
      }
      holder = holder.getStruct(ordinals.get(level), structSizes.get(level + 1));
      level++;
    }
  }

  private void checkLength(int length) {
    if (length != dimension) {
      throw new IllegalArgumentException(
          "Cannot write a vector of dimension "
              + length
              + " to "
              + column
              + ", whose index "
              + index
              + " has dimension "
              + dimension
              + ". Correct the vector, write NULL for a missing one, or drop the index");
    }
  }
}
