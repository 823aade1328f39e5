package com.benostreamdb.spark.optimizer;

import com.benostreamdb.spark.config.SessionSettings;
import com.benostreamdb.spark.foreign.ForeignSource;
import com.benostreamdb.spark.foreign.ForeignTable;
import com.benostreamdb.spark.foreign.IndexedSource;
import com.benostreamdb.spark.iceberg.IcebergTable;
import com.benostreamdb.spark.plan.Plans;
import com.benostreamdb.spark.scan.TableScan;
import com.benostreamdb.spark.shim.Shims;
import com.benostreamdb.spark.types.FieldNames;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.GlobalLimit;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LeafNode;
import org.apache.spark.sql.catalyst.plans.logical.LocalLimit;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Offset;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.Sort;
import org.apache.spark.sql.catalyst.plans.logical.UnaryNode;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2ScanRelation;
import org.apache.spark.sql.execution.datasources.v2.V2ScanRelationPushDown$;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads a foreign table with our scan where an index serves the query. Elsewhere the plan says why
 * not.
 */
final class ForeignScans {
  private static final Logger LOG = LoggerFactory.getLogger(ForeignScans.class);
  private static final String NOT_USED = "The indexes of a foreign table are not used";
  private static final List<Class<?>> PUSHED_DOWN =
      List.of(
          Project.class,
          Filter.class,
          Sort.class,
          LocalLimit.class,
          GlobalLimit.class,
          Offset.class);

  private final LogicalPlan query;

  private ForeignScans(LogicalPlan query) {
    this.query = query;
  }

  static LogicalPlan replace(LogicalPlan query) {
    return SessionSettings.FOREIGN_SCANS.current()
        ? new ForeignScans(query).replace(query, Optional.empty())
        : query;
  }

  private LogicalPlan replace(LogicalPlan plan, Optional<JoinSide> side) {
    List<LogicalPlan> chain = Plans.chain(plan, node -> PUSHED_DOWN.contains(node.getClass()));
    LogicalPlan last = Plans.last(chain);
    if (last instanceof Join join) {
      JoinSide left = new JoinSide(join, /* isLeft= */ true);
      return Plans.withLast(
          chain,
          left.replace(
              replace(join.left(), Optional.of(left)),
              replace(join.right(), Optional.of(new JoinSide(join, /* isLeft= */ false)))));
    } else if (!(last instanceof LeafNode)) {
      return Plans.withLast(chain, last.mapChildren(child -> replace(child, Optional.empty())));
    }
    Set<String> searched = searchedColumns(chain, side);
    try {
      return searched.isEmpty()
          ? plan
          : ForeignSource.of(last)
              .flatMap(source -> IndexedSource.find(source, searched))
              .map(source -> Plans.withLast(chain, choose(source, chain, side)))
              .orElse(plan);
    } catch (Exception e) {
      // Checked exceptions arrive undeclared.
      leaveToSpark(e);
      return Plans.withLast(
          chain,
          Remarks.noIndex(
              last, "the indexes or the files could not be examined; the log has the cause"));
    }
  }

  /** Those that the chain filters or sorts by, or its join compares, also under an alias. */
  private static Set<String> searchedColumns(List<LogicalPlan> chain, Optional<JoinSide> side) {
    AttributeSet searched =
        side.isPresent() ? side.get().join().references() : Plans.referencesOf(List.of());
    for (LogicalPlan node : chain) {
      if (node instanceof Filter || node instanceof Sort) {
        searched = searched.$plus$plus(node.references());
      } else if (node instanceof Project) {
        for (Expression column : Plans.expressionsOf(node)) {
          if (column instanceof Alias alias && searched.contains(alias.toAttribute())) {
            searched = searched.$plus$plus(alias.references());
          }
        }
      }
    }
    return Set.copyOf(namesOf(Plans.last(chain).outputSet().intersect(searched)));
  }

  private LogicalPlan choose(
      IndexedSource source, List<LogicalPlan> chain, Optional<JoinSide> side) {
    SessionSettings.refuseUnknown();
    LogicalPlan original = Plans.last(chain);
    LogicalPlan parent = chain.get(Math.max(0, chain.size() - 2));
    IcebergTable table =
        source.read(
            parent instanceof Filter filter ? Plans.conjunctsOf(filter.condition()) : List.of());
    Set<String> read = columnsIn(chain.stream(), original);
    read.addAll(namesOf(original.outputSet().intersect(chain.get(0).outputSet())));
    Optional<String> obstacle = obstacleTo(read, table);
    if (obstacle.isPresent()) {
      return Remarks.noIndex(original, obstacle.get());
    }
    LogicalPlan ours = inPlaceOf(original, source, table);
    // Planning the scan also shows whether the engine can read the files.
    LogicalPlan trial =
        V2ScanRelationPushDown$.MODULE$.apply(JsonFilters.hint(Plans.withLast(chain, ours)));
    TableScan scan =
        (TableScan)
            ((DataSourceV2ScanRelation) Plans.last(Plans.chain(trial, UnaryNode.class::isInstance)))
                .scan();
    if (scan.usesIndex()
        || side.filter(
                input ->
                    input.canBeNarrowed()
                        && input.indexedKey(original, table.schema(), source::indexes).isPresent()
                        && input.otherIsWithin(1))
            .isPresent()) {
      return ours;
    }
    // A remark could cost a join the dynamic pruning that it has without us.
    return side.isPresent() ? original : Remarks.noIndex(original, scan.whyNoIndex());
  }

  /**
   * Our relation for a foreign one that has an index on a searched column, if the engine can read
   * it.
   */
  static Optional<LogicalPlan> forSearch(
      LogicalPlan original,
      List<Expression> filters,
      AttributeSet searched,
      AttributeSet read,
      LogicalPlan query) {
    if (!SessionSettings.FOREIGN_SCANS.current() || !(original instanceof LeafNode)) {
      return Optional.empty();
    }
    try {
      return ForeignSource.of(original)
          .flatMap(
              source ->
                  IndexedSource.find(
                      source, Set.copyOf(namesOf(original.outputSet().intersect(searched)))))
          .flatMap(
              source -> {
                IcebergTable table = source.read(filters);
                // Listing the files shows whether the engine can read them.
                table.files();
                return new ForeignScans(query)
                        .obstacleTo(namesOf(original.outputSet().intersect(read)), table)
                        .isPresent()
                    ? Optional.empty()
                    : Optional.of(inPlaceOf(original, source, table));
              });
    } catch (Exception e) {
      leaveToSpark(e);
      return Optional.empty();
    }
  }

  /** Spark's own reader will give the rows, or its own error. It would ignore a bad setting. */
  private static void leaveToSpark(Exception cause) {
    SessionSettings.validateSearchSettings();
    LOG.warn(NOT_USED, cause);
  }

  private Optional<String> obstacleTo(Collection<String> columns, IcebergTable table) {
    if (Plans.asksForFileNames(query)) {
      return Optional.of("only Spark's reader knows input_file_name");
    }
    return columns.stream()
        .flatMap(
            column ->
                (FieldNames.find(table.schema().asStruct(), column) == null
                        ? Optional.of("it is not one of the table's own")
                        : table.obstacleTo(column))
                    .map(cause -> "column " + column + " is left to Spark: " + cause).stream())
        .findFirst();
  }

  private static LogicalPlan inPlaceOf(
      LogicalPlan original, IndexedSource source, IcebergTable table) {
    Object output = Plans.part(original, scala.collection.Seq.class).orElseThrow();
    return Plans.copy(
        Shims.get().relation(new ForeignTable(source.name(), table, original.schema())),
        part -> part instanceof scala.collection.Seq ? output : part);
  }

  private static Set<String> columnsIn(Stream<? extends LogicalPlan> nodes, LogicalPlan relation) {
    return nodes
        .filter(node -> !(node instanceof LeafNode))
        .flatMap(node -> namesOf(relation.outputSet().intersect(node.references())).stream())
        .collect(Collectors.toCollection(TreeSet::new));
  }

  private static List<String> namesOf(
      org.apache.spark.sql.catalyst.expressions.AttributeSet columns) {
    return Plans.toList(columns.iterator()).stream().map(Attribute::name).toList();
  }
}
