package com.benostreamdb.spark.iceberg;

import com.benostreamdb.spark.api.Predicate;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.expressions.Evaluator;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.InclusiveMetricsEvaluator;
import org.apache.iceberg.expressions.Projections;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/** Tells from partition values and statistics which files can hold the rows of a filter. */
public final class FilePruner {
  private final IcebergTable table;
  private final Expression condition;
  private final InclusiveMetricsEvaluator byStatistics;
  private final Map<Integer, Optional<Evaluator>> byPartition = new HashMap<>();

  private FilePruner(IcebergTable table, Expression condition) {
    this.table = table;
    this.condition = condition;
    this.byStatistics = new InclusiveMetricsEvaluator(table.metadata().schema(), condition);
  }

  /** Keeps the files in which some row may pass the filter. */
  public static FilePruner mayMatch(IcebergTable table, Predicate filter) {
    return new FilePruner(table, FilterBounds.mayPass(table, filter));
  }

  /** Keeps the files in which some row may fail the filter. In the others, all pass. */
  public static FilePruner mayNotMatch(IcebergTable table, Predicate filter) {
    return new FilePruner(table, FilterBounds.mayFail(table, filter));
  }

  public List<LiveFile> keptOf(List<LiveFile> files) {
    return files.stream().filter(file -> keeps(file.data())).toList();
  }

  public boolean keeps(DataFile file) {
    return byPartition
            .computeIfAbsent(file.specId(), this::partitionTest)
            .map(test -> test.eval(file.partition()))
            .orElse(true)
        && byStatistics.eval(file);
  }

  Expression condition() {
    return condition;
  }

  private Optional<Evaluator> partitionTest(int specId) {
    return Optional.ofNullable(table.metadata().spec(specId))
        .filter(
            spec ->
                spec.isPartitioned()
                    && table.hasLatestPartitionTypes()
                    && spec.fields().stream().noneMatch(this::truncatesIntegers))
        .map(
            spec ->
                new Evaluator(
                    spec.partitionType(), Projections.inclusive(spec).project(condition)));
  }

  /** That wraps around at the smallest integers. Statistics prune such files as well. */
  private boolean truncatesIntegers(PartitionField field) {
    Type source = table.metadata().schema().findType(field.sourceId());
    return field.transform().toString().startsWith("truncate")
        && (source instanceof Types.IntegerType || source instanceof Types.LongType);
  }
}
