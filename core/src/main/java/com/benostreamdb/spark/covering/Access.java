package com.benostreamdb.spark.covering;

import com.benostreamdb.spark.config.SessionSettings;
import com.benostreamdb.spark.foreign.FileSource;
import com.benostreamdb.spark.foreign.ForeignSource;
import com.benostreamdb.spark.foreign.IndexedSource;
import com.benostreamdb.spark.iceberg.IcebergTable;
import com.benostreamdb.spark.index.Index;
import com.benostreamdb.spark.index.Indexes;
import com.benostreamdb.spark.plan.Nodes;
import com.benostreamdb.spark.plan.Plans;
import com.benostreamdb.spark.plan.Selection;
import com.benostreamdb.spark.scan.ScannedTable;
import com.benostreamdb.spark.scan.TableScanBuilder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.LeafNode;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

/**
 * Projections and filters over a source that has covering indexes.
 *
 * @param chain from the top down to the source's leaf
 * @param read the leaf's columns that it needs
 * @param onServed hears the filter of a read that an index serves
 */
record Access(
    List<LogicalPlan> chain,
    Selection selection,
    List<Attribute> read,
    String source,
    List<CoveringIndex> indexes,
    Consumer<com.benostreamdb.spark.api.Predicate> onServed) {
  static Optional<Access> of(LogicalPlan top) {
    Selection selection = Selection.of(top);
    LogicalPlan leaf = selection.source();
    if (!(leaf instanceof LeafNode) || leaf.isStreaming()) {
      return Optional.empty();
    }
    List<LogicalPlan> chain = Plans.chain(top, node -> !(node instanceof LeafNode));
    List<Attribute> read =
        Plans.outputOf(leaf).stream()
            .filter(
                column ->
                    top.outputSet().contains(column)
                        || chain.stream()
                            .limit(chain.size() - 1L)
                            .anyMatch(node -> node.references().contains(column)))
            .toList();
    List<Index> hyperspace =
        SessionSettings.COVERING.current() == SessionSettings.Covering.ALL
            ? HyperspaceStore.ofSession().indexes().usable()
            : List.of();
    return (Plans.part(leaf, Table.class).orElse(null) instanceof ScannedTable ours
            ? ofOurs(leaf, ours, hyperspace)
            : ofForeign(leaf, selection.conditions(), hyperspace))
        .filter(found -> !found.indexes().isEmpty())
        .map(
            found ->
                new Access(
                    chain, selection, read, found.name(), found.indexes(), found.onServed()));
  }

  private record Found(
      String name,
      List<CoveringIndex> indexes,
      Consumer<com.benostreamdb.spark.api.Predicate> onServed) {}

  private static Optional<Found> ofOurs(
      LogicalPlan leaf, ScannedTable ours, List<Index> hyperspace) {
    List<Index> indexes =
        Stream.concat(
                new Indexes(ours.iceberg()).usable().stream().filter(Index::isCovering),
                hyperspace.stream().filter(index -> Origins.isOf(index, ours.iceberg())))
            .toList();
    if (indexes.isEmpty()
        || !(ours.newScanBuilder(Plans.part(leaf, CaseInsensitiveStringMap.class).orElseThrow())
            instanceof TableScanBuilder scan)) {
      return Optional.empty();
    }
    return scan.wholeTable()
        .map(
            table ->
                new Found(
                    ours.name(),
                    indexes.stream().map(index -> CoveringIndex.of(index, table)).toList(),
                    scan::noteRead));
  }

  private static Optional<Found> ofForeign(
      LogicalPlan leaf, List<Expression> filters, List<Index> hyperspace) {
    List<CoveringIndex> indexes = new ArrayList<>();
    Optional<ForeignSource> table = ForeignSource.of(leaf);
    table
        .filter(source -> SessionSettings.FOREIGN_SCANS.current())
        .flatMap(IndexedSource::find)
        .filter(source -> source.indexes().stream().anyMatch(Index::isCovering))
        .ifPresent(
            source -> {
              IcebergTable rows = source.read(filters);
              source.indexes().stream()
                  .filter(Index::isCovering)
                  .forEach(index -> indexes.add(CoveringIndex.of(index, rows)));
            });
    Optional<FileSource> files = FileSource.of(leaf);
    files.ifPresent(
        source -> {
          Map<StructType, IcebergTable> bySchema = new HashMap<>();
          for (Index index : Origins.over(source, hyperspace)) {
            indexes.add(
                CoveringIndex.of(
                    index,
                    bySchema.computeIfAbsent(
                        Origins.schemaOf(index),
                        schema ->
                            source.readAfter(
                                schema, HyperspaceStore.ofSession().folder(), filters))));
          }
        });
    return table.or(() -> files).map(source -> new Found(source.name(), indexes, filter -> {}));
  }

  LogicalPlan top() {
    return chain.get(0);
  }

  LogicalPlan leaf() {
    return Plans.last(chain);
  }

  Optional<Attribute> readColumn(String name) {
    return read.stream().filter(column -> column.name().equals(name)).findFirst();
  }

  /** The same projections and filters over a plan that has the needed columns by their names. */
  LogicalPlan over(LogicalPlan rows) {
    return Plans.withLast(
        chain,
        Nodes.projectAs(
            read.stream()
                .map(
                    column ->
                        Nodes.cast(CoveringIndex.columnOf(rows, column.name()), column.dataType()))
                .toList(),
            read,
            rows));
  }
}
