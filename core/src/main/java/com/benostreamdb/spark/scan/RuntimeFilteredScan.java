package com.benostreamdb.spark.scan;

import com.benostreamdb.spark.iceberg.IcebergTable;
import com.benostreamdb.spark.iceberg.LiveFile;
import com.benostreamdb.spark.index.ScalarIndex;
import com.benostreamdb.spark.lookup.LookupPlanner;
import com.benostreamdb.spark.types.SparkValues;
import com.benostreamdb.spark.types.TableField;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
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

  RuntimeFilteredScan(ScanPlan plan, StructType columns, String description) {
    super(plan, columns, description);
    narrowed = plan;
  }

  @Override
  ScanPlan plan() {
    return narrowed;
  }

  /** Only columns that can rule rows out, since each costs the join its Bloom filter. */
  @Override
  public NamedReference[] filterAttributes() {
    ScanPlan.Request request = super.plan().request();
    List<ScalarIndex> indexes = ScalarIndex.among(request.indexes(), request.table().schema());
    return Arrays.stream(readSchema().fieldNames())
        .flatMap(name -> TableField.named(request.table().schema(), name).stream())
        .filter(column -> SparkValues.isPlain(column.field().type()))
        .filter(
            column ->
                prunesFiles(column)
                    || indexes.stream().anyMatch(index -> index.findsValuesOf(column.id())))
        .map(column -> Expressions.column(column.sqlName()))
        .toArray(NamedReference[]::new);
  }

  @Override
  public void filter(Predicate[] predicates) {
    ScanPlan.Request request = super.plan().request();
    FilterTranslator translator = new FilterTranslator(request.table().schema());
    narrowed =
        ScanPlan.of(
            request.filteredBy(
                Arrays.stream(predicates)
                    .filter(this::paysOff)
                    .flatMap(predicate -> translator.translate(predicate).stream())
                    .toList()));
  }

  /** The join tests a row against many keys faster than the scan would. */
  private boolean paysOff(Predicate keys) {
    IcebergTable table = super.plan().request().table();
    return keys.children().length <= LookupPlanner.mostValues(table)
        || Arrays.stream(keys.references())
            .flatMap(column -> TableField.named(table.schema(), column.fieldNames()).stream())
            .anyMatch(this::prunesFiles);
  }

  private boolean prunesFiles(TableField column) {
    return !super.plan()
            .request()
            .table()
            .metadata()
            .spec()
            .getFieldsBySourceId(column.id())
            .isEmpty()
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
