package com.benostreamdb.spark.write;

import com.benostreamdb.spark.api.SegmentSpec;
import com.benostreamdb.spark.iceberg.IcebergTable;
import com.benostreamdb.spark.index.HnswIndex;
import com.benostreamdb.spark.index.Index;
import com.benostreamdb.spark.types.RowPath;
import com.benostreamdb.spark.types.TableField;
import java.io.Serializable;
import java.util.List;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.types.DataType;

/**
 * Refuses a vector that the column's index could not hold.
 *
 * @param dimension {@link #UNKNOWN} until the index has seen a vector
 */
record DimensionRule(String column, String index, int dimension, RowPath path, DataType type)
    implements Serializable {

  static final int UNKNOWN = -1;

  static List<DimensionRule> of(IcebergTable table, List<Index> indexes) {
    return HnswIndex.among(indexes).stream()
        .flatMap(
            index ->
                TableField.withId(table.schema(), index.fieldId())
                    .filter(TableField::holdsVectors)
                    .map(
                        column ->
                            new DimensionRule(
                                column.name(),
                                index.index().name(),
                                index.dimension().orElse(UNKNOWN),
                                RowPath.to(table.schema(), column),
                                column.sparkType()))
                    .stream())
        .toList();
  }

  /** The length of the row's vector, or {@link #UNKNOWN} if it is null. */
  int lengthIn(InternalRow row) {
    return path.valueIn(row, type) instanceof ArrayData vector ? vector.numElements() : UNKNOWN;
  }

  /** The dimension once a vector of this length has joined those seen so far. */
  int admit(int soFar, int length) {
    if (length == soFar || length == UNKNOWN) {
      return soFar;
    }
    if (soFar == UNKNOWN && length > 0 && length <= SegmentSpec.Hnsw.MAX_DIMENSION) {
      return length;
    }
    throw new IllegalArgumentException(
        "Cannot write a vector of dimension "
            + length
            + " to "
            + column
            + ", whose index "
            + index
            + (soFar == UNKNOWN
                ? " takes dimensions from 1 to " + SegmentSpec.Hnsw.MAX_DIMENSION
                : " has dimension " + soFar)
            + ". Correct the vector, write NULL for a missing one, or drop the index");
  }
}
