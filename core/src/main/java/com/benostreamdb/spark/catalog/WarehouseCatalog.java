package com.benostreamdb.spark.catalog;

import com.benostreamdb.spark.config.TableSettings;
import com.benostreamdb.spark.iceberg.IcebergTable;
import com.benostreamdb.spark.index.Indexes;
import com.benostreamdb.spark.table.BenoStreamTable;
import com.benostreamdb.spark.table.PendingTable;
import com.benostreamdb.spark.table.SqlNames;
import com.benostreamdb.spark.table.TableDefinition;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.iceberg.UpdateProperties;
import org.apache.iceberg.exceptions.CommitStateUnknownException;
import org.apache.spark.sql.catalyst.analysis.NoSuchTableException;
import org.apache.spark.sql.catalyst.analysis.TableAlreadyExistsException;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.StagedTable;
import org.apache.spark.sql.connector.catalog.StagingTableCatalog;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.catalog.TableCatalog;
import org.apache.spark.sql.connector.catalog.TableChange;
import org.apache.spark.sql.connector.expressions.Transform;
import org.apache.spark.sql.types.StructType;

/** The tables of a warehouse. The shims add procedures, under the class names that users write. */
public class WarehouseCatalog extends NamespaceCatalog implements StagingTableCatalog {
  @Override
  public Identifier[] listTables(String[] namespace) {
    List<String> wanted = orDefault(namespace);
    CatalogState state = warehouse().adoptingAll(warehouse().read(), wanted);
    List<String> spelt = existing(state, wanted).name();
    return state.tables().stream()
        .filter(table -> table.namespace().equals(spelt))
        .map(CatalogState.TableEntry::name)
        .sorted()
        .map(table -> Identifier.of(spelt.toArray(String[]::new), table))
        .toArray(Identifier[]::new);
  }

  @Override
  public BenoStreamTable loadTable(Identifier identifier) throws NoSuchTableException {
    CatalogState.TableEntry entry =
        entryOf(stateFor(warehouse().read(), identifier), identifier)
            .orElseThrow(() -> new NoSuchTableException(identifier));
    IcebergTable table =
        IcebergTable.load(warehouse().storage(), warehouse().resolve(entry.location()))
            .filter(found -> found.uuid().equals(entry.uuid()))
            .orElse(null);
    if (table == null) {
      // A drop removes the name first and the files after.
      if (!warehouse().read().tables().contains(entry)) {
        throw new NoSuchTableException(identifier);
      }
      throw new IllegalStateException(
          "The files of table "
              + displayName(entry.fullName())
              + " at "
              + warehouse().resolve(entry.location())
              + " are gone or belong to another table. Restore them, or drop the table");
    }
    return new BenoStreamTable(displayName(entry.fullName()), table);
  }

  @Override
  public Table loadTable(Identifier identifier, String version) {
    throw noTimeTravel();
  }

  @Override
  public Table loadTable(Identifier identifier, long timestamp) {
    throw noTimeTravel();
  }

  @Override
  public boolean tableExists(Identifier identifier) {
    return entryOf(stateFor(warehouse().read(), identifier), identifier).isPresent();
  }

  @Override
  public Table createTable(
      Identifier identifier,
      StructType schema,
      Transform[] partitions,
      Map<String, String> properties) {
    StagedTable table = stageCreate(identifier, schema, partitions, properties);
    try {
      table.commitStagedChanges();
    } catch (RuntimeException e) {
      table.abortStagedChanges();
      throw e;
    }
    return loaded(identifier);
  }

  @Override
  public StagedTable stageCreate(
      Identifier identifier,
      StructType schema,
      Transform[] partitions,
      Map<String, String> properties) {
    TableDefinition definition = TableDefinition.of(schema, partitions, properties);
    List<String> namespace = namespaceForNew(warehouse().read(), identifier);
    String place = warehouse().reserveLocation(namespace, identifier.name());
    String location = warehouse().resolve(place);
    PendingTable.Outcome outcome =
        new PendingTable.Outcome() {
          @Override
          public void committed(IcebergTable table) {
            register(identifier, table.uuid(), place, this::abandoned);
          }

          @Override
          public void abandoned() {
            warehouse().storage().deleteFolder(location);
            warehouse().update(state -> state.releasing(place));
          }
        };
    try {
      return new PendingTable(
          displayName(CatalogState.child(namespace, identifier.name())),
          warehouse().storage(),
          IcebergTable.startCreate(
              warehouse().storage(), location, definition.schema(), definition.properties()),
          outcome);
    } catch (RuntimeException e) {
      outcome.abandoned();
      throw e;
    }
  }

  @Override
  public StagedTable stageReplace(
      Identifier identifier,
      StructType schema,
      Transform[] partitions,
      Map<String, String> properties)
      throws NoSuchTableException {
    TableDefinition definition = TableDefinition.of(schema, partitions, properties);
    BenoStreamTable old = loadTable(identifier);
    return new PendingTable(
        old.name(),
        warehouse().storage(),
        old.iceberg().startReplace(definition.schema(), definition.properties()),
        new PendingTable.Outcome() {
          @Override
          public void committed(IcebergTable table) {
            Indexes indexes = new Indexes(table);
            indexes.drop(indexes.active());
          }
        });
  }

  @Override
  public StagedTable stageCreateOrReplace(
      Identifier identifier,
      StructType schema,
      Transform[] partitions,
      Map<String, String> properties) {
    try {
      return stageReplace(identifier, schema, partitions, properties);
    } catch (NoSuchTableException e) {
      return stageCreate(identifier, schema, partitions, properties);
    }
  }

  @Override
  public Table alterTable(Identifier identifier, TableChange... changes)
      throws NoSuchTableException {
    UpdateProperties update = loadTable(identifier).iceberg().forUpdate().updateProperties();
    for (TableChange change : changes) {
      if (change instanceof TableChange.SetProperty set
          && !set.property().equals(TableCatalog.PROP_LOCATION)) {
        TableSettings.validate(Map.of(set.property(), set.value()));
        update.set(set.property(), set.value());
      } else if (change instanceof TableChange.RemoveProperty remove) {
        update.remove(remove.property());
      } else {
        throw new UnsupportedOperationException(
            "ALTER TABLE changes only a BenoStream table's name and properties. For other changes"
                + " use CREATE OR REPLACE TABLE ... AS SELECT");
      }
    }
    update.commit();
    return loadTable(identifier);
  }

  @Override
  public boolean dropTable(Identifier identifier) {
    List<CatalogState.TableEntry> dropped = new ArrayList<>();
    warehouse()
        .update(
            latest -> {
              CatalogState state = stateFor(latest, identifier);
              dropped.clear();
              entryOf(state, identifier).ifPresent(dropped::add);
              return dropped.isEmpty() ? latest : state.withoutTable(dropped.get(0));
            });
    dropped.forEach(warehouse()::deleteFiles);
    return !dropped.isEmpty();
  }

  @Override
  public boolean purgeTable(Identifier identifier) {
    return dropTable(identifier);
  }

  @Override
  public void renameTable(Identifier from, Identifier to) {
    // Spark passes the new name as it was written, which may start with the catalog's.
    List<String> written = List.of(to.namespace());
    boolean qualified =
        !written.isEmpty()
            && written.get(0).equalsIgnoreCase(name())
            && !namespaceExists(to.namespace());
    Identifier target =
        qualified
            ? Identifier.of(written.stream().skip(1).toArray(String[]::new), to.name())
            : Identifier.of(written.isEmpty() ? from.namespace() : to.namespace(), to.name());
    warehouse()
        .update(
            latest -> {
              CatalogState state = stateOf(stateFor(latest, from), orDefault(target.namespace()));
              CatalogState.TableEntry entry =
                  entryOf(state, from)
                      .orElseThrow(() -> Undeclared.raise(new NoSuchTableException(from)));
              CatalogState rest = state.withoutTable(entry);
              return rest.withTable(
                  new CatalogState.TableEntry(
                      namespaceForNew(rest, target),
                      target.name(),
                      entry.uuid(),
                      entry.location()));
            });
  }

  /** Naming the table is what creates it. If that is known to have failed, its files go. */
  private void register(Identifier identifier, String uuid, String place, Runnable abandon) {
    boolean mayBeNamed = false;
    try {
      warehouse()
          .update(
              latest -> {
                CatalogState state = stateOf(latest, orDefault(identifier.namespace()));
                return state.withTable(
                    new CatalogState.TableEntry(
                        namespaceForNew(state, identifier), identifier.name(), uuid, place));
              });
      mayBeNamed = true;
    } catch (CommitStateUnknownException e) {
      mayBeNamed = true;
      throw e;
    } finally {
      if (!mayBeNamed) {
        abandon.run();
      }
    }
  }

  /** Checks that a table can take this name, and returns its namespace as the log spells it. */
  private List<String> namespaceForNew(CatalogState state, Identifier identifier) {
    Warehouse.checkName(identifier.name());
    if (entryOf(stateFor(state, identifier), identifier).isPresent()) {
      throw Undeclared.raise(new TableAlreadyExistsException(identifier));
    }
    List<String> namespace = orDefault(identifier.namespace());
    return existing(stateOf(state, namespace), namespace).name();
  }

  private static UnsupportedOperationException noTimeTravel() {
    return new UnsupportedOperationException(
        "BenoStream reads only a table's current snapshot. Read earlier ones with Iceberg's own"
            + " connector");
  }

  private Table loaded(Identifier identifier) {
    try {
      return loadTable(identifier);
    } catch (NoSuchTableException e) {
      throw Undeclared.raise(e);
    }
  }

  private CatalogState stateFor(CatalogState state, Identifier identifier) {
    return warehouse().adopting(state, orDefault(identifier.namespace()), identifier.name());
  }

  private static Optional<CatalogState.TableEntry> entryOf(
      CatalogState state, Identifier identifier) {
    return state.table(orDefault(identifier.namespace()), identifier.name());
  }

  private static List<String> orDefault(String[] namespace) {
    return namespace.length == 0 ? CatalogState.DEFAULT_NAMESPACE : List.of(namespace);
  }

  private String displayName(List<String> fullName) {
    return SqlNames.quote(Stream.concat(Stream.of(name()), fullName.stream()).toList());
  }
}
