package com.benostreamdb.spark.partition;

import com.benostreamdb.spark.types.SparkValues;
import java.io.Serializable;
import org.apache.iceberg.transforms.Transform;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.util.SerializableFunction;

/** Applies one transform to Spark's values. */
final class PartitionValue implements Serializable {
  private static final long serialVersionUID = 1;

  private final Type sourceType;
  private final Type resultType;
  private final SerializableFunction<Object, ?> function;

  @SuppressWarnings("unchecked") // Binding checks the source's type.
  PartitionValue(Transform<?, ?> transform, Type sourceType) {
    this.sourceType = sourceType;
    this.resultType = transform.getResultType(sourceType);
    this.function = ((Transform<Object, ?>) transform).bind(sourceType);
  }

  Type resultType() {
    return resultType;
  }

  Object of(Object sparkValue) {
    return function.apply(SparkValues.toIceberg(sourceType, sparkValue));
  }
}
