package com.benostreamdb.spark.procedures;

import com.benostreamdb.spark.catalog.WarehouseCatalog;
import com.benostreamdb.spark.path.PathTables;
import com.benostreamdb.spark.shim.Shims;
import com.benostreamdb.spark.table.BenoStreamTable;
import com.benostreamdb.spark.table.SqlNames;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.NoSuchTableException;
import org.apache.spark.sql.connector.catalog.CatalogPlugin;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.TableCatalog;

/**
 * Finds the table that a procedure's argument names: {@code t}, {@code ns.t}, {@code catalog.ns.t}
 * or a path.
 */
final class TableArgument {
  private TableArgument() {}

  static BenoStreamTable resolve(String text, TableCatalog own) {
    // A slash inside backquotes is part of a name.
    if (text.split("`", -1)[0].contains("/")) {
      return PathTables.load(text);
    }
    SparkSession session = SparkSession.active();
    List<String> parts = SqlNames.parse(text);
    if (parts.size() == 1) {
      boolean isCurrent =
          session.catalog().currentCatalog().equalsIgnoreCase(own.name())
              && !session.catalog().currentDatabase().isEmpty();
      return load(
          own,
          Identifier.of(
              isCurrent
                  ? SqlNames.parse(session.catalog().currentDatabase()).toArray(String[]::new)
                  : own.defaultNamespace(),
              parts.get(0)));
    }
    Optional<CatalogPlugin> named = Shims.get().catalog(session, parts.get(0));
    if (named.isEmpty() || (parts.size() == 2 && own.tableExists(identifier(parts)))) {
      return load(own, identifier(parts));
    }
    if (named.get() instanceof WarehouseCatalog catalog) {
      return load(catalog, identifier(parts.subList(1, parts.size())));
    }
    throw new UnsupportedOperationException(
        text + " is not in a BenoStream catalog. Copy it into one with CREATE TABLE ... AS SELECT");
  }

  private static Identifier identifier(List<String> parts) {
    return Identifier.of(
        parts.subList(0, parts.size() - 1).toArray(String[]::new), parts.get(parts.size() - 1));
  }

  private static BenoStreamTable load(TableCatalog catalog, Identifier identifier) {
    try {
      return (BenoStreamTable) catalog.loadTable(identifier);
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
