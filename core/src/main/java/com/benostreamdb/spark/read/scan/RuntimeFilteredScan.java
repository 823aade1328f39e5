package com.benostreamdb.spark.read.scan;

import com.benostreamdb.spark.common.types.SparkValues;
import com.benostreamdb.spark.common.types.TableField;
import com.benostreamdb.spark.read.lookup.LookupPlanner;
import com.benostreamdb.spark.source.LiveFile;
import com.benostreamdb.spark.source.TableSnapshot;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.types.Comparators;
import org.apache.spark.sql.connector.expressions.Expressions;
import org.apache.spark.sql.connector.expressions.NamedReference;
import org.apache.spark.sql.connector.expressions.filter.Predicate;
import org.apache.spark.sql.connector.read.SupportsRuntimeV2Filtering;
import org.apache.spark.sql.types.StructType;

/** A scan that a join can narrow, once it knows the keys of its other side. */
final class RuntimeFilteredScan extends TableScan implements SupportsRuntimeV2Filtering {
  private ScanPlan narrowed;

  RuntimeFilteredScan(ScanPlan plan, StructType columns, String description, StreamOpener stream) {
    super(plan, Optional.empty(), columns, Optional.empty(), description, stream);
    narrowed = plan;
  }

  @Override
  public ScanPlan plan() {
    return narrowed;
  }

  /** Only columns that can rule rows out, since each costs the join its Bloom filter. */
  @Override
  public NamedReference[] filterAttributes() {
    ScanPlan.Request request = super.plan().request();

    return Arrays.stream(readSchema().fieldNames())
        .flatMap(name -> TableField.named(request.table().schema(), name).stream())
        .filter(column -> SparkValues.isPlain(column.field().type()))
        .filter(
            column ->
                prunesFiles(column)
                    || LookupPlanner.indexOfKeys(
                            request.indexes(), request.table().schema(), column)
                        .isPresent())
        .map(column -> Expressions.column(column.sqlName()))
        .toArray(NamedReference[]::new);
  }

  @Override
  public void filter(Predicate[] predicates) {
    narrowed = plan().context().whileActive(() -> narrowedBy(predicates));
  }

  private ScanPlan narrowedBy(Predicate[] predicates) {
    ScanPlan.Request request = super.plan().request();
    FilterTranslator translator = new FilterTranslator(request.table().schema());
    return ScanPlan.of(
        request.filteredBy(
            Arrays.stream(predicates)
                .filter(this::paysOff)
                .flatMap(predicate -> translator.translate(predicate).stream())
                .toList()));
  }

  /** The join tests a row against many keys faster than the scan would. */
  private boolean paysOff(Predicate keys) {
    TableSnapshot table = super.plan().request().table();
    return keys.children().length <= LookupPlanner.maxValues(table)
        || Arrays.stream(keys.references())
            .flatMap(column -> TableField.named(table.schema(), column.fieldNames()).stream())
            .anyMatch(this::prunesFiles);
  }

  private boolean prunesFiles(TableField column) {
    return !super.plan().request().table().spec().getFieldsBySourceId(column.id()).isEmpty()
        || isClusteredBy(column);
  }

  /** Takes the first and last file for all of them. */
  private boolean isClusteredBy(TableField column) {
    List<LiveFile> files = super.plan().files();
    if (files.size() < 2) {
      return false;
    }
    DataFile first = files.get(0).data();
    DataFile last = files.get(files.size() - 1).data();
    if (FileFigures.bound(first, column, /* upper= */ true).isEmpty()) {
      List<DataFile> sample = super.plan().table().sample();
      first = sample.get(0);
      last = sample.get(1);
    }
    return isBelow(column, first, last) || isBelow(column, last, first);
  }

  private static boolean isBelow(TableField column, DataFile low, DataFile high) {
    Comparator<Object> order = Comparators.forType(column.field().type().asPrimitiveType());
    return FileFigures.bound(low, column, /* upper= */ true)
        .flatMap(
            top ->
                FileFigures.bound(high, column, /* upper= */ false)
                    .map(bottom -> order.compare(top, bottom) < 0))
        .orElse(false);
  }
}
