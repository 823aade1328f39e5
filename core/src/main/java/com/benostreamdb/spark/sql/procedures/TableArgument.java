package com.benostreamdb.spark.sql.procedures;

import com.benostreamdb.spark.catalog.SessionTables;
import com.benostreamdb.spark.catalog.path.PathTables;
import com.benostreamdb.spark.catalog.table.BenoStreamTable;
import com.benostreamdb.spark.common.Context;
import com.benostreamdb.spark.common.config.SessionSettings;
import com.benostreamdb.spark.common.config.SqlNames;
import com.benostreamdb.spark.common.shim.Shims;
import com.benostreamdb.spark.read.foreign.ForeignTables;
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

  static NamedTable resolve(Context context, String text, TableCatalog own) {
    SessionSettings.refuseUnknown();
    if (!PathTables.isPath(text)) {
      return of(text, own).load(context, own);
    }
    return PathTables.find(text)
        .map(NamedTable::of)
        .orElseGet(
            () ->
                new NamedTable(
                    SqlNames.quote(List.of(text)),
                    ForeignTables.inFolder(context, text, keeperOfIndexes(own))));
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
    if (parts.size() == 2 && parts.get(0).equalsIgnoreCase("delta") && parts.get(1).contains("/")) {
      return of(SqlNames.quote(List.of("spark_catalog", parts.get(0), parts.get(1))), own);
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

  private NamedTable load(Context context, TableCatalog own) {
    try {
      if (catalog.loadTable(identifier) instanceof BenoStreamTable table) {
        return NamedTable.of(table);
      }
      String name = fullName();
      return new NamedTable(name, ForeignTables.named(context, name, keeperOfIndexes(own)));

    } catch (NoSuchTableException e) {
      throw new IllegalArgumentException(
          "There is no table "
              + identifier
              + " in the catalog "
              + catalog.name()
              + ". SHOW TABLES lists them. For a table of another catalog give its full name, such"
              + " as spark_catalog.default.t, and start a relative path with ./",
          e);
    }
  }

  /** Queries look for a foreign table's indexes only in the warehouses of our own catalogs. */
  private static String keeperOfIndexes(TableCatalog called) {
    if (called instanceof SessionTables) {
      throw new UnsupportedOperationException(
          "The procedures of spark_catalog take only its Iceberg tables. For any other table, call"
              + " those of a BenoStream catalog, whose warehouse keeps its indexes");
    }
    return called.name();
  }
}
