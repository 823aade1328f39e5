package com.benostreamdb.spark.lookup;

import com.benostreamdb.spark.api.FieldRef;
import com.benostreamdb.spark.api.KeyTest;
import com.benostreamdb.spark.api.Literal;
import com.benostreamdb.spark.api.Predicate;
import com.benostreamdb.spark.index.Index;
import com.benostreamdb.spark.index.ScalarIndex;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * A test that one index can answer.
 *
 * @param values how many separate keys it looks for
 */
record Question(Index index, KeyTest test, long values) {
  /** A composite looks up this many combinations of its leading columns at most. */
  private static final int MAX_PREFIXES = 1000;

  /** Asks the first index that serves a condition on one column. */
  static Optional<Question> of(Condition condition, List<ScalarIndex> indexes) {
    return indexes.stream().flatMap(index -> of(condition, index).stream()).findFirst();
  }

  private static Optional<Question> of(Condition condition, ScalarIndex index) {
    if (condition instanceof Condition.OnJson json
        && index.findsJson(json.fieldId(), json.test().path())) {
      return Optional.of(new Question(index.index(), json.test(), json.test().values().size()));
    }
    if (!(condition instanceof Condition.OnColumn column)
        || !index.findsValuesOf(column.field().column().id())) {
      return Optional.empty();
    }
    return index.isBitmap()
        ? Optional.of(
            ofBitmap(
                index,
                index.index().fieldIds().indexOf(column.field().column().id()),
                column.test(),
                List.of()))
        : allowedValues(column.test())
            .map(
                values ->
                    new Question(
                        index.index(), new KeyTest.Bloom(column.field(), values), values.size()));
  }

  /**
   * Asks a composite about as many of its leading columns as the conjuncts fix, and the next one.
   */
  static Optional<Question> ofPrefix(List<Condition> conjuncts, ScalarIndex index) {
    Optional<Question> longest = Optional.empty();
    List<List<Literal>> prefixes = List.of(List.of());
    for (FieldRef field : index.fields()) {
      Optional<Predicate> test =
          conjuncts.stream()
              .flatMap(
                  conjunct ->
                      conjunct instanceof Condition.OnColumn column && column.field().equals(field)
                          ? Stream.of(column.test())
                          : Stream.empty())
              .findFirst();
      int column = prefixes.get(0).size();
      if (test.isPresent() && column > 0) {
        longest = Optional.of(ofBitmap(index, column, test.get(), prefixes));
      }
      List<Literal> values = test.flatMap(Question::allowedValues).orElse(List.of());
      if (values.isEmpty() || (long) values.size() * prefixes.size() > MAX_PREFIXES) {
        break;
      }
      prefixes =
          prefixes.stream()
              .flatMap(
                  prefix ->
                      values.stream()
                          .map(value -> Stream.concat(prefix.stream(), Stream.of(value)).toList()))
              .toList();
    }
    return longest;
  }

  private static Question ofBitmap(
      ScalarIndex index, int column, Predicate test, List<List<Literal>> prefixes) {
    return new Question(
        index.index(),
        new KeyTest.Bitmap(index.fields(), column, test, prefixes),
        (long) Math.max(1, prefixes.size()) * allowedValues(test).map(List::size).orElse(1));
  }

  /** Values outside which the test of a column is never true. */
  private static Optional<List<Literal>> allowedValues(Predicate test) {
    if (test instanceof Predicate.And and) {
      return and.operands().stream()
          .flatMap(operand -> allowedValues(operand).stream())
          .min(Comparator.comparing(List::size));
    } else if (test instanceof Predicate.Or or) {
      List<List<Literal>> each =
          or.operands().stream().flatMap(operand -> allowedValues(operand).stream()).toList();
      return each.size() < or.operands().size()
          ? Optional.empty()
          : Optional.of(each.stream().flatMap(List::stream).toList());
    } else if (test instanceof Predicate.Compare compare
        && compare.operator() == Predicate.Operator.EQUAL) {
      return Optional.of(List.of(compare.literal()));
    }
    return test instanceof Predicate.In in ? Optional.of(in.literals()) : Optional.empty();
  }
}
