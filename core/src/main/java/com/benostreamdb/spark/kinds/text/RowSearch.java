package com.benostreamdb.spark.kinds.text;

import com.benostreamdb.spark.api.TextQuery;
import com.benostreamdb.spark.api.TextStatistics;
import com.benostreamdb.spark.common.functions.Distances;
import com.benostreamdb.spark.common.functions.Vectors;
import com.benostreamdb.spark.common.plan.Plans;
import com.benostreamdb.spark.common.shim.Shims;
import com.benostreamdb.spark.common.task.Executors;
import com.benostreamdb.spark.index.FallbackReason;
import com.benostreamdb.spark.read.operator.Batches;
import com.benostreamdb.spark.read.operator.Input;
import com.benostreamdb.spark.read.operator.Operator;
import com.benostreamdb.spark.read.operator.OperatorExec;
import com.benostreamdb.spark.read.operator.SearchCounters;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.iceberg.relocated.com.google.common.collect.Iterators;
import org.apache.iceberg.util.SerializationUtil;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.BoundReference;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.InputFileName;
import org.apache.spark.sql.catalyst.expressions.JoinedRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.jspecify.annotations.Nullable;

/** Each batch's best rows of any input, which is read twice: for the statistics, and to rank. */
record RowSearch(
    Input input,
    SearchedValues values,
    List<Attribute> passed,
    Candidates candidates,
    TextQuery query,
    @Nullable HybridOptions hybrid,
    int k,
    FallbackReason fallback)
    implements Operator.Step, Serializable {
  private static final int BATCH_ROWS = 65_536;

  private record Scored(int row, double score, int ranking) {}

  @Override
  public String name() {
    return "BenoStreamRowSearch";
  }

  @Override
  public String describe() {
    return fallback.describe() + ", tokenizer=" + Bm25Kind.nameOf(query.tokenizer()) + ", k=" + k;
  }

  @Override
  public RDD<InternalRow> run(OperatorExec node) {
    List<Attribute> output = output();
    List<Expression> read = new ArrayList<>(passed);
    read.addAll(values.ranked());
    read.add(passed.size() + 1, values.passes());
    DataType vectorType = read.get(read.size() - 1).dataType();
    int file = read.size();
    read.add(new InputFileName());
    int text = passed.size();
    JavaRDD<UnsafeRow> rows = Batches.select(input.physical(), read);
    TextStatistics statistics =
        Batches.of(rows, BATCH_ROWS)
            .map(
                batch ->
                    SerializationUtil.serializeToBytes(
                        Executors.engine().countTerms(texts(batch, text, row -> true), query)))
            .collect()
            .stream()
            .map(SerializationUtil::<TextStatistics>deserializeFromBytes)
            .reduce(node.context().engine().countTerms(List.of(), query), TextStatistics::plus);
    int width = read.size();
    SearchCounters counters = node.counters();
    List<Expression> columns = new ArrayList<>(Plans.byPosition(passed));
    for (int at = text; at < output.size(); at++) {
      columns.add(new BoundReference(width + at - text, output.get(at).dataType(), false));
    }
    return rows.<InternalRow>mapPartitionsWithIndex(
            (partition, ofTask) -> {
              UnsafeProjection projection = Shims.get().projection(columns);
              AtomicLong next = new AtomicLong((long) partition << 40);
              return Iterators.concat(
                  Iterators.transform(
                      Batches.split(ofTask, BATCH_ROWS),
                      batch -> {
                        // Ties go by file as in an index, whatever order Spark reads files in.
                        batch.sort(Comparator.comparing(row -> row.getUTF8String(file).toString()));
                        counters.addRows(batch.size(), hybrid == null ? 0 : batch.size());
                        long first = next.getAndAdd(batch.size());
                        return Iterators.transform(
                            Iterators.concat(
                                byText(batch, text, statistics), byVector(batch, text, vectorType)),
                            found ->
                                projection.apply(
                                    new JoinedRow(
                                        batch.get(found.row()),
                                        new GenericInternalRow(
                                            new Object[] {
                                              batch.get(found.row()).getUTF8String(file),
                                              first + found.row(),
                                              found.score(),
                                              found.ranking()
                                            }))));
                      }));
            },
            /* preservesPartitioning= */ false)
        .rdd();
  }

  private Iterator<Scored> byText(List<UnsafeRow> batch, int text, TextStatistics statistics) {
    return Executors.engine()
        .rank(texts(batch, text, row -> passes(row, text)), query, statistics, k)
        .stream()
        .map(found -> new Scored(found.number(), found.score(), Candidates.TEXT))
        .iterator();
  }

  private Iterator<Scored> byVector(List<UnsafeRow> batch, int text, DataType type) {
    List<Scored> scored = new ArrayList<>();
    if (hybrid != null) {
      double[] target = hybrid.vector().toArray();
      for (int at = 0; at < batch.size(); at++) {
        UnsafeRow row = batch.get(at);
        if (passes(row, text) && !row.isNullAt(text + 2)) {
          double[] vector =
              Vectors.toDoubles(row.getArray(text + 2), ((ArrayType) type).elementType());
          scored.add(
              new Scored(
                  at, 0.0 - Distances.between(hybrid.metric(), vector, target), Candidates.DENSE));
        }
      }
    }
    return scored.stream()
        .filter(row -> !Double.isNaN(row.score()))
        .sorted(Comparator.comparing(Scored::score).reversed())
        .limit(k)
        .iterator();
  }

  private static boolean passes(UnsafeRow row, int text) {
    return !row.isNullAt(text + 1) && row.getBoolean(text + 1);
  }

  private static List<@Nullable String> texts(
      List<UnsafeRow> batch, int text, java.util.function.Predicate<UnsafeRow> wanted) {
    List<@Nullable String> texts = new ArrayList<>();
    batch.forEach(
        row ->
            texts.add(
                row.isNullAt(text) || !wanted.test(row)
                    ? null
                    : row.getUTF8String(text).toString()));
    return texts;
  }

  @Override
  public List<Attribute> output() {
    return candidates.after(passed);
  }

  @Override
  public Optional<FallbackReason> unindexedRanking() {
    return Optional.of(fallback);
  }
}
