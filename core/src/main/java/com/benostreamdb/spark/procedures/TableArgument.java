package com.benostreamdb.spark.procedures;

import com.benostreamdb.spark.config.SqlNames;
import com.benostreamdb.spark.foreign.ForeignTables;
import com.benostreamdb.spark.path.PathTables;
import com.benostreamdb.spark.shim.Shims;
import com.benostreamdb.spark.table.BenoStreamTable;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.NoSuchTableException;
import org.apache.spark.sql.connector.catalog.CatalogPlugin;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.TableCatalog;

/** The name in a procedure's argument: {@code t}, {@code ns.t} or {@code catalog.ns.t}. */
record TableArgument(TableCatalog catalog, Identifier identifier) {

  /** One of our tables, or a foreign one as the engine sees it. */
  static BenoStreamTable resolve(String text, TableCatalog own) {
    if (!PathTables.isPath(text)) {
      return of(text, own).load(own);
    }
    return PathTables.find(text)
        .orElseGet(
            () ->
                new BenoStreamTable(
                    SqlNames.quote(List.of(text)),
                    ForeignTables.inFolder(text, own.name()),
                    /* external= */ true));
  }

  static Dataset<Row> rowsOf(String text, TableCatalog own) {
    return PathTables.isPath(text)
        ? PathTables.rowsAt(text)
        : ForeignTables.checked(SparkSession.active().table(of(text, own).fullName()));
  }

  String fullName() {
    return SqlNames.quote(
        Stream.of(
                Stream.of(catalog.name()),
                Arrays.stream(identifier.namespace()),
                Stream.of(identifier.name()))
            .flatMap(part -> part)
            .toList());
  }

  static TableArgument of(String text, TableCatalog own) {
    SparkSession session = SparkSession.active();
    List<String> parts = SqlNames.parse(text);
    if (parts.size() == 1) {
      boolean isCurrent =
          session.catalog().currentCatalog().equalsIgnoreCase(own.name())
              && !session.catalog().currentDatabase().isEmpty();
      return new TableArgument(
          own,
          Identifier.of(
              isCurrent
                  ? SqlNames.parse(session.catalog().currentDatabase()).toArray(String[]::new)
                  : own.defaultNamespace(),
              parts.get(0)));
    }
    Optional<CatalogPlugin> named = Shims.get().catalog(session, parts.get(0));
    if (named.isEmpty() || (parts.size() == 2 && own.tableExists(identifier(parts)))) {
      return new TableArgument(own, identifier(parts));
    }
    if (named.get() instanceof TableCatalog catalog) {
      return new TableArgument(catalog, identifier(parts.subList(1, parts.size())));
    }
    throw new UnsupportedOperationException(
        "The catalog " + parts.get(0) + " holds no tables. Name a table, or give its folder");
  }

  private static Identifier identifier(List<String> parts) {
    return Identifier.of(
        parts.subList(0, parts.size() - 1).toArray(String[]::new), parts.get(parts.size() - 1));
  }

  private BenoStreamTable load(TableCatalog own) {
    try {
      if (catalog.loadTable(identifier) instanceof BenoStreamTable table) {
        return table;
      }
      String name = fullName();
      return new BenoStreamTable(name, ForeignTables.named(name, own.name()), /* external= */ true);

    } catch (NoSuchTableException e) {
      throw new IllegalArgumentException(
          "There is no table "
              + identifier
              + " in the catalog "
              + catalog.name()
              + ". SHOW TABLES lists them",
          e);
    }
  }
}
