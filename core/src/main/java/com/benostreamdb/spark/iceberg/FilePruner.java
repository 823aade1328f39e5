package com.benostreamdb.spark.iceberg;

import com.benostreamdb.spark.api.FieldRef;
import com.benostreamdb.spark.api.Literal;
import com.benostreamdb.spark.api.Predicate;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Schema;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.expressions.InclusiveMetricsEvaluator;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** Leaves out the files whose statistics show that no row passes a filter. */
public final class FilePruner {
  private final Schema schema;

  /** The filtered fields under made-up names, since Iceberg reads a dot in a name as nesting. */
  private final Map<Integer, Types.NestedField> fields = new HashMap<>();

  private FilePruner(Schema schema) {
    this.schema = schema;
  }

  public static List<DataFile> matching(IcebergTable table, @Nullable Predicate filter) {
    if (filter == null) {
      return table.dataFiles();
    }
    FilePruner pruner = new FilePruner(table.schema());
    Expression condition = pruner.mayBe(true, filter);
    InclusiveMetricsEvaluator evaluator =
        new InclusiveMetricsEvaluator(new Schema(List.copyOf(pruner.fields.values())), condition);
    return table.dataFiles().stream().filter(evaluator::eval).toList();
  }

  /** A condition that holds for every row on which the predicate has this outcome. */
  private Expression mayBe(boolean outcome, Predicate predicate) {
    if (predicate instanceof Predicate.Not not) {
      return mayBe(!outcome, not.operand());
    }
    if (predicate instanceof Predicate.And and) {
      return combine(and.operands(), outcome, outcome ? Expressions::and : Expressions::or);
    }
    if (predicate instanceof Predicate.Or or) {
      return combine(or.operands(), outcome, outcome ? Expressions::or : Expressions::and);
    }
    if (predicate instanceof Predicate.IsNull isNull) {
      return name(isNull.field())
          .<Expression>map(name -> outcome ? Expressions.isNull(name) : Expressions.notNull(name))
          .orElse(Expressions.alwaysTrue());
    }
    if (predicate instanceof Predicate.Compare compare) {
      return name(compare.field())
          .flatMap(
              name ->
                  value(compare.field(), compare.literal())
                      .map(value -> comparison(name, compare.operator(), value, outcome)))
          .orElse(Expressions.alwaysTrue());
    }
    if (predicate instanceof Predicate.In in) {
      List<Object> values =
          in.literals().stream()
              .flatMap(literal -> value(in.field(), literal).stream())
              .filter(value -> !isReal(value))
              .toList();
      return name(in.field())
          .filter(name -> outcome && values.size() == in.literals().size())
          .<Expression>map(name -> Expressions.in(name, values))
          .orElse(Expressions.alwaysTrue());
    }
    return predicate == (outcome ? Predicate.Constant.TRUE : Predicate.Constant.FALSE)
        ? Expressions.alwaysTrue()
        : Expressions.alwaysFalse();
  }

  /** Balanced, so that a long list does not overflow the stack. */
  private Expression combine(
      List<Predicate> operands,
      boolean outcome,
      java.util.function.BinaryOperator<Expression> operator) {
    int half = operands.size() / 2;
    return half == 0
        ? mayBe(outcome, operands.get(0))
        : operator.apply(
            combine(operands.subList(0, half), outcome, operator),
            combine(operands.subList(half, operands.size()), outcome, operator));
  }

  private static Expression comparison(
      String name, Predicate.Operator operator, Object value, boolean outcome) {
    return switch (operator) {
      case EQUAL ->
          outcome
              ? Expressions.and(
                  below(name, value, true),
                  Expressions.greaterThanOrEqual(name, IcebergValues.widenZero(value, false)))
              : Expressions.notNull(name);
      case LESS -> outcome ? below(name, value, false) : above(name, value, true);
      case LESS_OR_EQUAL -> outcome ? below(name, value, true) : above(name, value, false);
      case GREATER -> outcome ? above(name, value, false) : below(name, value, true);
      case GREATER_OR_EQUAL -> outcome ? above(name, value, true) : below(name, value, false);
      case STARTS_WITH ->
          outcome && value instanceof String prefix
              ? Expressions.startsWith(name, prefix)
              : Expressions.notNull(name);
      case ENDS_WITH, CONTAINS -> Expressions.notNull(name);
    };
  }

  private static Expression below(String name, Object value, boolean orEqual) {
    Object bound = IcebergValues.widenZero(value, true);
    return orEqual ? Expressions.lessThanOrEqual(name, bound) : Expressions.lessThan(name, bound);
  }

  /** Spark puts NaN above every number, and Iceberg's bounds leave it out. */
  private static Expression above(String name, Object value, boolean orEqual) {
    Object bound = IcebergValues.widenZero(value, false);
    Expression numbers =
        orEqual
            ? Expressions.greaterThanOrEqual(name, bound)
            : Expressions.greaterThan(name, bound);
    return isReal(value) ? Expressions.or(numbers, Expressions.isNaN(name)) : numbers;
  }

  private static boolean isReal(Object value) {
    return value instanceof Float || value instanceof Double;
  }

  private Optional<Object> value(FieldRef field, Literal literal) {
    Type type = schema.findType(field.column().id());
    if (type.typeId() == Type.TypeID.TIME && literal instanceof Literal.Whole nanos) {
      long value = nanos.value().longValueExact();
      return value % 1000 == 0 ? Optional.of(value / 1000) : Optional.empty();
    }
    return IcebergValues.of(type, literal);
  }

  private Optional<String> name(FieldRef field) {
    Type type = schema.findType(field.column().id());
    if (!type.isPrimitiveType() || type.typeId() == Type.TypeID.UNKNOWN) {
      return Optional.empty();
    }
    return Optional.of(
        fields
            .computeIfAbsent(
                field.column().id(), id -> Types.NestedField.optional(id, "f" + id, type))
            .name());
  }
}
