package com.benostreamdb.spark.catalog;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import com.benostreamdb.spark.api.EngineException;
import com.benostreamdb.spark.api.Storage;
import com.benostreamdb.spark.config.WarehouseSettings;
import com.benostreamdb.spark.iceberg.IcebergTable;
import com.benostreamdb.spark.storage.JsonLog;
import com.benostreamdb.spark.storage.Locations;
import com.benostreamdb.spark.table.TableFiles;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The folder of a catalog: its log, the places of new tables, and tables that others put there. */
final class Warehouse {
  private static final Logger LOG = LoggerFactory.getLogger(Warehouse.class);

  /** Leaves room for a suffix within the 255 bytes of a file name. */
  private static final int MAX_NAME_BYTES = 240;

  private final Storage storage;
  private final String root;
  private final JsonLog<CatalogState> log;

  Warehouse(Storage storage, String root) {
    this.storage = storage;
    this.root = root;
    this.log =
        new JsonLog<>(
            storage,
            root + "/" + WarehouseSettings.OWN_FOLDER + "/catalog",
            CatalogState.class,
            CatalogState.EMPTY);
  }

  static boolean isUsableName(String name) {
    return !Set.of("", ".", "..").contains(name)
        && !name.equalsIgnoreCase(WarehouseSettings.OWN_FOLDER)
        && name.getBytes(UTF_8).length <= MAX_NAME_BYTES
        && name.chars().noneMatch(c -> c == '/' || c == '\\' || Character.isISOControl(c));
  }

  static void checkName(String name) {
    if (!isUsableName(name)) {
      throw new IllegalArgumentException(
          "'"
              + name
              + "' cannot name a table or namespace, which is a folder. Use at most "
              + MAX_NAME_BYTES
              + " bytes, without slashes or control characters, and not ., .. or "
              + WarehouseSettings.OWN_FOLDER);
    }
  }

  static String newSuffix() {
    return "-" + UUID.randomUUID().toString().substring(0, 8);
  }

  Storage storage() {
    return storage;
  }

  CatalogState read() {
    return log.read();
  }

  void update(UnaryOperator<CatalogState> change) {
    log.update(change);
  }

  /**
   * Takes a place that no table has had, so that a table can be written there before it is named.
   */
  String reserveLocation(List<String> namespace, String name) {
    String suffix = newSuffix();
    String usual = String.join("/", CatalogState.child(namespace, name));
    AtomicReference<String> chosen = new AtomicReference<>(usual);
    log.update(
        state -> {
          chosen.set(
              Stream.of(usual, usual + suffix)
                  .filter(
                      place ->
                          state.isUnused(place)
                              && storage.list(resolve(place)).isEmpty()
                              && !isInsideTable(namespace))
                  .findFirst()
                  .orElse(name + suffix));
          return state.using(requireNonNull(chosen.get()));
        });
    return requireNonNull(chosen.get());
  }

  /** The state, with the Iceberg table at this name's usual place if the log has never known it. */
  CatalogState adopting(CatalogState state, List<String> namespace, String name) {
    List<String> spelt =
        state.namespace(namespace).map(CatalogState.NamespaceEntry::name).orElse(namespace);
    List<String> fullName = CatalogState.child(spelt, name);
    if (state.table(spelt, name).isPresent()
        || !fullName.stream().allMatch(Warehouse::isUsableName)
        || !state.isUnused(String.join("/", fullName))
        || !holdsTable(fullName)) {
      return state;
    }
    CatalogState named =
        state.namespace(spelt).isPresent() ? state : state.withNamespace(spelt, Map.of());
    return IcebergTable.load(storage, folderOf(fullName))
        .map(
            table ->
                named.withTable(
                    new CatalogState.TableEntry(
                        spelt,
                        name,
                        table.uuid(),
                        String.join("/", fullName),
                        /* external= */ false)))
        .orElse(state);
  }

  /** The state, with every such table directly in the namespace. */
  CatalogState adoptingAll(CatalogState state, List<String> namespace) {
    CatalogState adopted = state;
    for (String name :
        namesIn(
            state.namespace(namespace).map(CatalogState.NamespaceEntry::name).orElse(namespace))) {
      try {
        adopted = adopting(adopted, namespace, name);
      } catch (EngineException | UnsupportedOperationException e) {
        LOG.warn("{} in {} is not listed as a table: {}", name, namespace, e.getMessage());
      }
    }
    return adopted;
  }

  /** The state with the folder of an external table taken, unless another table is there. */
  CatalogState claiming(CatalogState state, String folder) {
    Optional<String> inWarehouse =
        Optional.of(folder)
            .filter(place -> Locations.isInside(place, root))
            .map(place -> place.substring(root.length() + 1));
    boolean taken =
        Locations.overlap(folder, resolve(WarehouseSettings.OWN_FOLDER))
            || state.tables().stream().anyMatch(table -> Locations.overlap(folder, folderOf(table)))
            || inWarehouse
                .filter(place -> !state.isUnused(place) && !state.usedLocations().contains(place))
                .isPresent();
    if (taken) {
      throw new IllegalArgumentException(
          "The location "
              + folder
              + " overlaps another table of this catalog, or the catalog's own files. Choose a"
              + " folder of its own");
    }
    return inWarehouse.map(state::using).orElse(state);
  }

  void deleteFiles(CatalogState.TableEntry dropped) {
    TableFiles.delete(storage, folderOf(dropped), dropped.uuid());
  }

  String folderOf(CatalogState.TableEntry table) {
    return table.external() ? table.location() : resolve(table.location());
  }

  String resolve(String location) {
    return root + "/" + location;
  }

  List<String> namesIn(List<String> namespace) {
    return namespace.stream().allMatch(Warehouse::isUsableName)
        ? storage.list(folderOf(namespace))
        : List.of();
  }

  private boolean holdsTable(List<String> name) {
    return storage.list(folderOf(name)).contains("metadata");
  }

  private boolean isInsideTable(List<String> namespace) {
    return IntStream.rangeClosed(1, namespace.size())
        .mapToObj(length -> namespace.subList(0, length))
        .anyMatch(
            name -> holdsTable(name) && IcebergTable.load(storage, folderOf(name)).isPresent());
  }

  private String folderOf(List<String> name) {
    return Stream.concat(Stream.of(root), name.stream()).collect(joining("/"));
  }
}
