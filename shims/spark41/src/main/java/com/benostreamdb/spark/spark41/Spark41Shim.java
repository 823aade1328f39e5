package com.benostreamdb.spark.spark41;

import com.benostreamdb.spark.spark40.Spark40Shim;
import java.util.Optional;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.TimeType;

/** Spark 4.1, which adds times of day. */
public class Spark41Shim extends Spark40Shim {
  private static final int MICROSECONDS = 6;

  @Override
  public Optional<Type> toIceberg(DataType type) {
    return type instanceof TimeType time && time.precision() <= MICROSECONDS
        ? Optional.of(Types.TimeType.get())
        : super.toIceberg(type);
  }

  @Override
  public Optional<DataType> toSpark(Type type) {
    return type instanceof Types.TimeType
        ? Optional.of(new TimeType(MICROSECONDS))
        : super.toSpark(type);
  }
}
