package com.benostreamdb.spark.scan;

import static java.util.stream.Collectors.joining;

import com.benostreamdb.spark.config.KnownNames;
import com.benostreamdb.spark.config.SessionSettings;
import com.benostreamdb.spark.config.Setting;
import com.benostreamdb.spark.iceberg.IcebergTable;
import com.benostreamdb.spark.index.Indexes;
import com.benostreamdb.spark.search.NearestOrder;
import com.benostreamdb.spark.search.VectorSearch;
import com.benostreamdb.spark.types.SparkTypes;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.connector.expressions.SortOrder;
import org.apache.spark.sql.connector.expressions.filter.Predicate;
import org.apache.spark.sql.connector.read.Scan;
import org.apache.spark.sql.connector.read.SupportsPushDownRequiredColumns;
import org.apache.spark.sql.connector.read.SupportsPushDownTopN;
import org.apache.spark.sql.connector.read.SupportsPushDownV2Filters;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import org.jspecify.annotations.Nullable;

/** Takes the columns, filters and nearest-neighbour order that Spark offers. */
public final class TableScanBuilder
    implements SupportsPushDownRequiredColumns, SupportsPushDownV2Filters, SupportsPushDownTopN {
  private final IcebergTable table;
  private final CaseInsensitiveStringMap options;
  private final List<Predicate> pushed = new ArrayList<>();
  private final List<com.benostreamdb.spark.api.Predicate> filters = new ArrayList<>();
  private StructType columns;

  private Optional<VectorSearch> search = Optional.empty();
  private @Nullable ScanPlan plan;

  public TableScanBuilder(IcebergTable table, CaseInsensitiveStringMap options) {
    List<Setting<?>> readOptions = List.of(SessionSettings.SEARCH_EF, SessionSettings.SEARCH_EXACT);
    KnownNames.checkOptions("read option", options, readOptions);
    readOptions.forEach(option -> option.fromOptionsOrSession(options));
    this.table = table;
    this.options = options;
    this.columns = SparkTypes.schemaOf(table.schema());
  }

  @Override
  public void pruneColumns(StructType required) {
    columns = required;
  }

  @Override
  public Predicate[] pushPredicates(Predicate[] offered) {
    FilterTranslator translator = new FilterTranslator(table.schema());
    List<Predicate> left = new ArrayList<>();
    for (Predicate predicate : offered) {
      translator
          .translate(predicate)
          .ifPresentOrElse(
              filter -> {
                filters.add(filter);
                pushed.add(predicate);
              },
              () -> left.add(predicate));
    }

    plan = null;
    return left.toArray(Predicate[]::new);
  }

  @Override
  public Predicate[] pushedPredicates() {
    return pushed.toArray(Predicate[]::new);
  }

  @Override
  public boolean pushTopN(SortOrder[] keys, int limit) {
    search =
        NearestOrder.of(keys, table.schema())
            .filter(order -> limit > 0)
            .map(order -> VectorSearch.plan(order, limit, new Indexes(table).usable(), options));
    plan = null;
    return search.isPresent();
  }

  @Override
  public boolean isPartiallyPushed() {
    return !plan().isFinalAnswer();
  }

  @Override
  public Scan build() {
    String how =
        search
            .map(VectorSearch::describe)
            .orElse("index=none (no nearest-first ORDER BY with LIMIT reached the scan)");
    String where =
        pushed.isEmpty()
            ? ""
            : pushed.stream().map(Predicate::describe).collect(joining(", ", ", filters=[", "]"));
    return new TableScan(plan(), columns, how + where);
  }

  /** Planned once, so that the scan keeps what {@link #isPartiallyPushed} promised. */
  private ScanPlan plan() {
    if (plan == null) {
      plan =
          ScanPlan.of(
              table,
              filters.isEmpty()
                  ? null
                  : new com.benostreamdb.spark.api.Predicate.And(List.copyOf(filters)),
              search);
    }
    return plan;
  }
}
