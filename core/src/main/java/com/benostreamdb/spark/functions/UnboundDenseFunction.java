package com.benostreamdb.spark.functions;

import org.apache.spark.sql.connector.catalog.functions.UnboundFunction;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.NullType;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** Checks the argument types of a {@link DenseFunction}. */
record UnboundDenseFunction(DenseFunction function) implements UnboundFunction {
  @Override
  public String name() {
    return function.sqlName();
  }

  @Override
  public String description() {
    return function.description();
  }

  @Override
  public BoundDenseFunction bind(StructType input) {
    StructField[] arguments = input.fields();
    boolean takesMetric = function == DenseFunction.VECTOR_DISTANCE;
    if (arguments.length != (takesMetric ? 3 : 2)) {
      throw new UnsupportedOperationException("Wrong number of arguments. Use " + description());
    }
    DataType second = elementType(arguments[1].dataType());
    // A query such as array(0.1, 0.2) holds decimals; as doubles it is converted only once.
    return new BoundDenseFunction(
        function,
        elementType(arguments[0].dataType()),
        second instanceof DecimalType ? DataTypes.DoubleType : second);
  }

  /** A column keeps its own type, since a cast around it would stop the pushdown. */
  private DataType elementType(DataType type) {
    DataType element = type instanceof ArrayType array ? array.elementType() : type;
    if (element instanceof NullType) {
      return DataTypes.DoubleType;
    }
    if (type instanceof ArrayType && element instanceof NumericType) {
      return element;
    }
    throw new UnsupportedOperationException(
        name()
            + " takes vectors, which are arrays of numbers, and got "
            + type.sql()
            + ". Pass a vector column or cast to ARRAY<FLOAT>");
  }
}
