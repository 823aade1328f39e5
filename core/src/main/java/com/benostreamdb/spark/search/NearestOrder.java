package com.benostreamdb.spark.search;

import com.benostreamdb.spark.api.Metric;
import com.benostreamdb.spark.api.QueryVector;
import com.benostreamdb.spark.functions.DenseFunction;
import com.benostreamdb.spark.functions.Vectors;
import com.benostreamdb.spark.types.TableField;
import java.util.Arrays;
import java.util.Objects;
import java.util.Optional;
import org.apache.iceberg.Schema;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.connector.expressions.Expression;
import org.apache.spark.sql.connector.expressions.Literal;
import org.apache.spark.sql.connector.expressions.NamedReference;
import org.apache.spark.sql.connector.expressions.NullOrdering;
import org.apache.spark.sql.connector.expressions.SortDirection;
import org.apache.spark.sql.connector.expressions.SortOrder;
import org.apache.spark.sql.connector.expressions.UserDefinedScalarFunc;
import org.apache.spark.sql.types.ArrayType;

/** An ORDER BY whose first key puts the rows nearest to a constant vector first. */
public record NearestOrder(
    TableField column, Metric metric, QueryVector vector, boolean hasFurtherKeys) {
  public static Optional<NearestOrder> of(SortOrder[] keys, Schema schema) {
    if (keys.length == 0 || !(keys[0].expression() instanceof UserDefinedScalarFunc call)) {
      return Optional.empty();
    }
    return DenseFunction.withCanonicalName(call.canonicalName())
        .filter(function -> isNearestFirst(function, keys[0]))
        .flatMap(function -> of(function, call.children(), schema, keys.length > 1));
  }

  private static Optional<NearestOrder> of(
      DenseFunction function, Expression[] arguments, Schema schema, boolean hasFurtherKeys) {
    int columnAt = arguments[0] instanceof NamedReference ? 0 : 1;
    if (!(arguments[columnAt] instanceof NamedReference column)
        || (arguments.length > 2 && !(arguments[2] instanceof Literal<?>))) {
      return Optional.empty();
    }
    Metric metric =
        function.metric(() -> Objects.toString(((Literal<?>) arguments[2]).value(), null));
    return finiteVector(arguments[1 - columnAt])
        .flatMap(
            vector ->
                TableField.named(schema, column.fieldNames())
                    .filter(TableField::holdsVectors)
                    .map(field -> new NearestOrder(field, metric, vector, hasFurtherKeys)));
  }

  private static boolean isNearestFirst(DenseFunction function, SortOrder key) {
    return function.isSimilarity()
        ? key.direction() == SortDirection.DESCENDING
            && key.nullOrdering() == NullOrdering.NULLS_LAST
        : key.direction() == SortDirection.ASCENDING;
  }

  private static Optional<QueryVector> finiteVector(Expression expression) {
    if (expression instanceof Literal<?> literal
        && literal.value() instanceof ArrayData array
        && literal.dataType() instanceof ArrayType type) {
      return Optional.of(Vectors.toDoubles(array, type.elementType()))
          .filter(vector -> vector.length > 0 && Arrays.stream(vector).allMatch(Double::isFinite))
          .map(QueryVector::new);
    }
    return Optional.empty();
  }
}
