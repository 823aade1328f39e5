package com.benostreamdb.spark.catalog;

import static java.util.Objects.requireNonNull;

import com.benostreamdb.spark.config.KnownNames;
import com.benostreamdb.spark.config.WarehouseSettings;
import com.benostreamdb.spark.functions.SystemFunctions;
import com.benostreamdb.spark.jni.NativeEngine;
import com.benostreamdb.spark.partition.PartitionFunction;
import com.benostreamdb.spark.shim.Shims;
import com.benostreamdb.spark.storage.Locations;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.NamespaceAlreadyExistsException;
import org.apache.spark.sql.catalyst.analysis.NoSuchFunctionException;
import org.apache.spark.sql.catalyst.analysis.NoSuchNamespaceException;
import org.apache.spark.sql.catalyst.analysis.NonEmptyNamespaceException;
import org.apache.spark.sql.connector.catalog.FunctionCatalog;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.NamespaceChange;
import org.apache.spark.sql.connector.catalog.SupportsNamespaces;
import org.apache.spark.sql.connector.catalog.functions.UnboundFunction;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import org.jspecify.annotations.Nullable;

/** The set-up of a catalog, its namespaces, and the functions of {@code system}. */
abstract class NamespaceCatalog implements SupportsNamespaces, FunctionCatalog {

  private @Nullable String name;
  private @Nullable Warehouse warehouse;

  /** Whether functions and procedures are found under this namespace. */
  public static boolean isSystem(String[] namespace) {
    return namespace.length == 0
        || (namespace.length == 1 && namespace[0].equalsIgnoreCase("system"));
  }

  @Override
  public void initialize(String catalogName, CaseInsensitiveStringMap options) {
    Shims.get();
    for (String option : options.keySet()) {
      if (!option.equals(WarehouseSettings.OPTION)) {
        throw KnownNames.unknown(
            "option of catalog " + catalogName, option, List.of(WarehouseSettings.OPTION));
      }
    }
    name = catalogName;
    warehouse =
        new Warehouse(
            NativeEngine.get().storage(),
            Locations.qualify(
                options.getOrDefault(WarehouseSettings.OPTION, SQLConf.get().warehousePath()),
                SparkSession.active()));
  }

  @Override
  public String name() {
    return requireNonNull(name, "Spark initializes a catalog first");
  }

  Warehouse warehouse() {
    return requireNonNull(warehouse, "Spark initializes a catalog first");
  }

  @Override
  public String[] defaultNamespace() {
    return CatalogState.DEFAULT_NAMESPACE.toArray(String[]::new);
  }

  @Override
  public String[][] listNamespaces() {
    return listNamespaces(new String[0]);
  }

  @Override
  public String[][] listNamespaces(String[] namespace) {
    CatalogState state = stateOf(warehouse().read(), List.of(namespace));
    List<String> parent =
        namespace.length == 0 ? List.of() : existing(state, List.of(namespace)).name();
    for (String folder : warehouse().namesIn(parent)) {
      state = stateOf(state, CatalogState.child(parent, folder));
    }
    return state.namespaces().stream()
        .map(CatalogState.NamespaceEntry::name)
        .filter(child -> child.size() == parent.size() + 1 && CatalogState.isWithin(child, parent))
        .sorted(Comparator.comparing(List::toString))
        .map(child -> child.toArray(String[]::new))
        .toArray(String[][]::new);
  }

  @Override
  public Map<String, String> loadNamespaceMetadata(String[] namespace) {
    return namespace.length == 0
        ? Map.of()
        : new HashMap<>(
            existing(stateOf(warehouse().read(), List.of(namespace)), List.of(namespace))
                .properties());
  }

  @Override
  public void createNamespace(String[] namespace, Map<String, String> properties) {
    List<String> created = List.of(namespace);
    created.forEach(Warehouse::checkName);
    checkNoLocation(properties);
    warehouse()
        .update(
            state -> {
              if (created.isEmpty() || stateOf(state, created).namespace(created).isPresent()) {
                throw Undeclared.raise(new NamespaceAlreadyExistsException(namespace));
              }
              return state.withNamespace(created, properties);
            });
  }

  @Override
  public void alterNamespace(String[] namespace, NamespaceChange... changes) {
    warehouse()
        .update(
            latest -> {
              CatalogState state = stateOf(latest, List.of(namespace));
              CatalogState.NamespaceEntry entry = existing(state, List.of(namespace));
              Map<String, String> properties = new HashMap<>(entry.properties());
              for (NamespaceChange change : changes) {
                if (change instanceof NamespaceChange.SetProperty set) {
                  properties.put(set.property(), set.value());
                } else {
                  properties.remove(((NamespaceChange.RemoveProperty) change).property());
                }
              }
              checkNoLocation(properties);
              return state.withNamespace(entry.name(), properties);
            });
  }

  @Override
  public boolean dropNamespace(String[] namespace, boolean cascade) {
    List<CatalogState.TableEntry> dropped = new ArrayList<>();
    warehouse()
        .update(
            latest -> {
              CatalogState state = warehouse().adoptingAll(latest, List.of(namespace));
              List<String> doomed = existing(state, List.of(namespace)).name();
              if (doomed.equals(CatalogState.DEFAULT_NAMESPACE)) {
                throw new UnsupportedOperationException(
                    "The namespace default always exists. Drop its tables instead");
              }
              dropped.clear();
              state.tables().stream()
                  .filter(table -> CatalogState.isWithin(table.namespace(), doomed))
                  .forEach(dropped::add);
              CatalogState after = state.withoutNamespace(doomed);
              if (!cascade
                  && (!dropped.isEmpty()
                      || after.namespaces().size() + 1 < state.namespaces().size())) {
                throw Undeclared.raise(new NonEmptyNamespaceException(namespace));
              }
              return after;
            });
    dropped.stream().filter(table -> !table.external()).forEach(warehouse()::deleteFiles);
    return true;
  }

  @Override
  public Identifier[] listFunctions(String[] namespace) {
    return SystemFunctions.all().stream()
        .filter(function -> isSystem(namespace))
        .map(function -> Identifier.of(namespace, function.name()))
        .toArray(Identifier[]::new);
  }

  @Override
  public UnboundFunction loadFunction(Identifier identifier) throws NoSuchFunctionException {
    return SystemFunctions.all().stream()
        .filter(
            function ->
                isSystem(identifier.namespace())
                    && function.name().equalsIgnoreCase(identifier.name()))
        .findFirst()
        .<UnboundFunction>map(function -> function)
        .or(() -> PartitionFunction.find(identifier))
        .orElseThrow(() -> new NoSuchFunctionException(identifier));
  }

  /** A namespace also exists if its folder holds tables that can be adopted. */
  CatalogState stateOf(CatalogState state, List<String> namespace) {
    return namespace.isEmpty() || state.namespace(namespace).isPresent()
        ? state
        : warehouse().adoptingAll(state, namespace);
  }

  static CatalogState.NamespaceEntry existing(CatalogState state, List<String> namespace) {
    return state
        .namespace(namespace)
        .orElseThrow(
            () -> Undeclared.raise(new NoSuchNamespaceException(namespace.toArray(String[]::new))));
  }

  private static void checkNoLocation(Map<String, String> properties) {
    if (properties.containsKey(SupportsNamespaces.PROP_LOCATION)) {
      throw new UnsupportedOperationException(
          "A namespace lies in the warehouse and takes no LOCATION. For another folder, set up a"
              + " second catalog");
    }
  }
}
