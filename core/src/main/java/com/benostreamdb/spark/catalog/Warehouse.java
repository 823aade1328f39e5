package com.benostreamdb.spark.catalog;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import com.benostreamdb.spark.api.EngineException;
import com.benostreamdb.spark.api.Storage;
import com.benostreamdb.spark.common.config.WarehouseSettings;
import com.benostreamdb.spark.source.iceberg.HiddenLog;
import com.benostreamdb.spark.source.iceberg.IcebergSnapshot;
import com.benostreamdb.spark.source.iceberg.MetadataFolder;
import com.benostreamdb.spark.storage.JsonLog;
import com.benostreamdb.spark.storage.Locations;
import com.benostreamdb.spark.write.maintenance.TableFiles;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The folder of a catalog: its log, the places of new tables, and tables that others put there. */
final class Warehouse {
  private static final Logger LOG = LoggerFactory.getLogger(Warehouse.class);

  private static final JsonLog.Format LOG_FORMAT = new JsonLog.Format(2);

  /** Leaves room for a suffix within the 255 bytes of a file name. */
  private static final int MAX_NAME_BYTES = 240;

  private final Storage storage;
  private final String root;

  private final JsonLog<CatalogState> log;
  private final AtomicBoolean hasLookedForMisplaced = new AtomicBoolean();

  Warehouse(Storage storage, String root) {
    this.storage = storage;
    this.root = root;
    String logFolder = root + "/" + WarehouseSettings.OWN_FOLDER + "/catalog";
    this.log =
        new JsonLog<>(
            storage,
            logFolder,
            CatalogState.class,
            () -> CatalogState.EMPTY,
            LOG_FORMAT,
            /* backup= */ null);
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
    CatalogState state = latest();
    // The writers of format 1 hid no table, and the catalog may not change for a long time.
    if (state.lacksOrigins() && !hasLookedForMisplaced.getAndSet(true)) {
      try {
        new FolderNames(this).hideMisplaced(state);
      } catch (RuntimeException e) {
        LOG.warn("Iceberg's Hadoop catalog still sees the renamed tables of {}", root, e);
      }
    }
    return state;
  }

  CatalogState latest() {
    return log.read();
  }

  /** Commits a change, with all that it means for the readers that go by folders' names. */
  void update(UnaryOperator<CatalogState> change) {
    FolderNames folders = new FolderNames(this);
    Set<String> affected = new HashSet<>();
    try {
      log.update(
          stored -> {
            CatalogState before = stored;
            if (stored.lacksOrigins()) {
              folders.hideMisplaced(stored);
              before = OriginHistory.complete(stored, log.history());
            }
            CatalogState after = change.apply(before);
            affected.addAll(folders.prepare(before, after));
            return after;
          });
    } finally {
      folders.settle(affected);
    }
  }

  /**
   * Takes a place that no table has had, so that a table can be written there before it is named.
   * If the usual one will not do, it lies under no namespace, where Iceberg's Hadoop catalog would
   * list it as a stray table.
   */
  String reserveLocation(List<String> namespace, String name) {
    String spare = name + newSuffix();
    String usual = String.join("/", CatalogState.child(namespace, name));
    AtomicReference<String> chosen = new AtomicReference<>(usual);
    update(
        state -> {
          boolean isFree =
              state.isUnused(usual)
                  && storage.list(resolve(usual)).isEmpty()
                  && !isInsideTable(namespace);
          chosen.set(isFree ? usual : spare);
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
        || !fullName.stream().allMatch(Warehouse::isUsableName)) {
      return state;
    }
    String place = String.join("/", fullName);
    Optional<CatalogState.DroppedTable> dropped = state.droppedAt(place);
    if ((dropped.isEmpty() && !state.isUnused(place))
        || !holdsTable(fullName)
        || new HiddenLog(storage, resolve(place)).isHidden()) {
      return state;
    }
    Optional<String> uuid =
        dropped.isPresent() ? successorOf(dropped.get()) : uuidAt(resolve(place));
    if (uuid.isEmpty()) {
      return state;
    }
    CatalogState named =
        state.namespace(spelt).isPresent() ? state : state.withNamespace(spelt, Map.of());
    return named.withTable(
        new CatalogState.TableEntry(
            spelt, name, uuid.get(), place, /* external= */ false, Origin.ADOPTED));
  }

  /** A table with damaged metadata has a name too, by which it can be dropped. */
  private Optional<String> uuidAt(String folder) {
    try {
      return IcebergSnapshot.load(storage, folder).map(IcebergSnapshot::uuid);
    } catch (EngineException e) {
      if (e.kind() != EngineException.Kind.CORRUPT) {
        throw e;
      }
      return Optional.of("");
    }
  }

  /** The UUID of a table that another writer has since created in the place of a dropped one. */
  private Optional<String> successorOf(CatalogState.DroppedTable dropped) {
    MetadataFolder folder = new MetadataFolder(storage, resolve(dropped.location()));
    return folder.versions().stream()
        .findFirst()
        .flatMap(folder::read)
        .map(metadata -> metadata.uuid())
        .filter(uuid -> !uuid.equals(dropped.uuid()));
  }

  /** The state without the table, and with the note that keeps it from being adopted again. */
  CatalogState dropping(CatalogState state, CatalogState.TableEntry table) {
    CatalogState rest = state.withoutTable(table);
    return namedPlaceOf(table)
        .map(
            place ->
                rest.withDropped(
                    new CatalogState.DroppedTable(place, table.uuid(), table.origin(), Map.of())))
        .orElse(rest);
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

  /** Deletes the files of a dropped table, if they are this catalog's alone. */
  void release(CatalogState.TableEntry dropped) {
    if (dropped.dropDeletesFiles()) {
      TableFiles.deleteUnlessShared(storage, folderOf(dropped), dropped.uuid());
      return;
    }
    if (!dropped.external()) {
      LOG.warn(
          "The files at {} are kept, since this catalog is not known to have created them",
          folderOf(dropped));
    }
    TableFiles.keep(storage, folderOf(dropped));
  }

  /** The table's folder within the warehouse, if that spells a namespace and a name. */
  Optional<String> namedPlaceOf(CatalogState.TableEntry table) {
    return Optional.of(folderOf(table))
        .filter(folder -> Locations.isInside(folder, root))
        .map(folder -> folder.substring(root.length() + 1))
        .filter(place -> place.contains("/"));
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

  /**
   * Most tables lie where their names say, so a first query need not wait for the catalog to tell.
   */
  void loadAtUsualPlace(List<String> name) {
    if (name.stream().allMatch(Warehouse::isUsableName)) {
      IcebergSnapshot.load(storage, folderOf(name));
    }
  }

  private boolean holdsTable(List<String> name) {
    return storage.list(folderOf(name)).contains("metadata");
  }

  private boolean isInsideTable(List<String> namespace) {
    return IntStream.rangeClosed(1, namespace.size())
        .mapToObj(length -> namespace.subList(0, length))
        .anyMatch(
            name ->
                holdsTable(name)
                    && storage.list(folderOf(name) + "/metadata").stream()
                        .anyMatch(MetadataFolder::isMetadata));
  }

  private String folderOf(List<String> name) {
    return Stream.concat(Stream.of(root), name.stream()).collect(joining("/"));
  }
}
