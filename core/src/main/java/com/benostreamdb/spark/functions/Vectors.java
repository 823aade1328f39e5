package com.benostreamdb.spark.functions;

import java.util.function.IntToDoubleFunction;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.DoubleType;
import org.apache.spark.sql.types.FloatType;

/** Reads Spark arrays of any numeric type as vectors. */
public final class Vectors {
  private Vectors() {}

  /** A null element reads as NaN, which makes the vector unusable just the same. */
  public static double[] toDoubles(ArrayData array, DataType elementType) {
    IntToDoubleFunction element = reader(array, elementType);
    double[] vector = new double[array.numElements()];
    for (int i = 0; i < vector.length; i++) {
      vector[i] = array.isNullAt(i) ? Double.NaN : element.applyAsDouble(i);
    }
    return vector;
  }

  private static IntToDoubleFunction reader(ArrayData array, DataType type) {
    if (type instanceof FloatType) {
      return array::getFloat;
    }
    if (type instanceof DoubleType) {
      return array::getDouble;
    }
    if (type instanceof DecimalType decimal) {
      // BigDecimal.doubleValue rounds twice on some JDKs.
      return i ->
          Double.parseDouble(array.getDecimal(i, decimal.precision(), decimal.scale()).toString());
    }
    return i -> ((Number) array.get(i, type)).doubleValue();
  }
}
