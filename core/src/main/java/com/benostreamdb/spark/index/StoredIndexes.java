package com.benostreamdb.spark.index;

import static java.util.stream.Collectors.toSet;

import com.benostreamdb.spark.api.EngineException;
import com.benostreamdb.spark.api.FileSlice;
import com.benostreamdb.spark.api.Storage;
import com.benostreamdb.spark.source.TableSnapshot;
import com.benostreamdb.spark.source.foreign.ForeignLog;
import com.benostreamdb.spark.storage.VersionedLog;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The indexes of one log, and what can be done to them without their rows. */
public class StoredIndexes {
  private static final Logger LOG = LoggerFactory.getLogger(StoredIndexes.class);

  final IndexStore store;
  private final Storage storage;
  private final String folder;

  public StoredIndexes(Storage storage, String folder) {
    this(storage, folder, () -> IndexState.EMPTY);
  }

  StoredIndexes(Storage storage, String folder, Supplier<IndexState> initial) {
    this.storage = storage;
    this.store = new IndexStore(storage, folder, initial);
    this.folder = folder;
  }

  public static StoredIndexes of(TableSnapshot table) {
    return new StoredIndexes(table.storage(), table.indexFolder(), () -> DefinitionCopy.in(table));
  }

  /** The {@link #usable} indexes for a query, which goes on to read the table's files. */
  public static List<Index> forQuery(TableSnapshot table) {
    StoredIndexes stored = of(table);
    table
        .pendingRead()
        .ifPresent(files -> VersionedLog.readAhead(table.location(), List.of(files, stored::all)));
    return stored.usable();
  }

  public static StoredIndexes of(ForeignLog table) {
    return new StoredIndexes(table.storage(), ForeignLog.indexesIn(table.folder()));
  }

  public Storage storage() {
    return storage;
  }

  public String folderOf(Index index) {
    return store.folderOf(index);
  }

  /** Throws unless the dropped index can serve again. */
  void checkRestorable(Index index) {}

  /** Whether the index is one of those that this stands for, where a log is shared. */
  boolean includes(Index index) {
    return true;
  }

  /** Dropped indexes too, until they are vacuumed. */
  public List<Index> all() {
    return store.read().indexes().stream()
        .filter(this::includes)
        .sorted(Comparator.comparing(Index::name))
        .toList();
  }

  public List<Index> active() {
    return all().stream().filter(index -> index.state() == Index.State.ACTIVE).toList();
  }

  /** The active indexes of the kinds that this release knows. */
  public List<Index> maintained() {
    return active().stream().filter(Index::hasKnownKind).toList();
  }

  /** The same, or none if their log cannot be read: queries and writes do without. */
  public List<Index> usable() {
    return activeIfReadable().stream().filter(Index::hasKnownKind).toList();
  }

  public List<Index> activeIfReadable() {
    try {
      return active();
    } catch (EngineException e) {
      LOG.warn("The indexes in {} are not used", folder, e);
      return List.of();
    }
  }

  public Optional<Index> find(String name) {
    return store.read().named(name, Index.State.ACTIVE).stream().findFirst();
  }

  public List<Storage.StoredFile> unnamedFiles() {
    return store.unnamedFiles();
  }

  /** Supersedes the index's segments that hold rows of such a file. */
  public void retire(Index index, Predicate<FileSlice> isLost) {
    Set<String> stale =
        index.segments().stream()
            .filter(segment -> !segment.isWhole(storage, isLost))
            .map(Segment::path)
            .collect(toSet());
    if (!stale.isEmpty()) {
      store.update(
          state ->
              state.changing(
                  index.id(),
                  segments ->
                      segments.stream().filter(segment -> !stale.contains(segment.path())).toList(),
                  System.currentTimeMillis()));
    }
  }

  /**
   * Deletes the files that were superseded at least so long ago. Returns their number, with those
   * that earlier changes through this object have freed.
   */
  public int freeSuperseded(long ageMillis) {
    store.free(store.read(), ageMillis);
    return store.takeFreed();
  }

  public List<IndexChange> drop(List<Index> indexes) {
    store.update(
        state -> {
          IndexState next = state;
          for (Index index : indexes) {
            next =
                next.activeWithId(index.id())
                    .map(current -> current.withState(Index.State.DELETED))
                    .map(next::with)
                    .orElse(next);
          }
          return next;
        });
    return indexes.stream()
        .map(index -> new IndexChange(index, IndexChange.Action.DROPPED, 0))
        .toList();
  }

  /** Brings back the index of that name that was dropped last. */
  public IndexChange restore(String name) {
    IndexState restored =
        store.update(
            state -> {
              List<Index> dropped = dropped(state, name);
              checkNameIsFree(state, name);
              Index index = dropped.get(dropped.size() - 1);
              checkRestorable(index);
              return state.with(index.withState(Index.State.ACTIVE));
            });
    return new IndexChange(
        restored.named(name, Index.State.ACTIVE).get(0), IndexChange.Action.RESTORED, 0);
  }

  /** Frees every dropped index of that name. The log forgets them before their files go. */
  public List<IndexChange> vacuum(String name) {
    List<Index> removed = new ArrayList<>();
    store.update(
        state -> {
          removed.clear();
          removed.addAll(dropped(state, name));
          return state.without(removed);
        });
    removed.forEach(store::deleteFiles);
    return removed.stream()
        .map(index -> new IndexChange(index, IndexChange.Action.VACUUMED, 0))
        .toList();
  }

  private static List<Index> dropped(IndexState state, String name) {
    List<Index> dropped = state.named(name, Index.State.DELETED);
    if (dropped.isEmpty()) {
      throw new IllegalArgumentException(
          "The table has no dropped index named "
              + name
              + ". "
              + (state.named(name, Index.State.ACTIVE).isEmpty()
                  ? "show_indexes lists its indexes"
                  : "That index is active: drop it first"));
    }
    return dropped;
  }

  static void checkNameIsFree(IndexState state, String name) {
    if (!state.named(name, Index.State.ACTIVE).isEmpty()) {
      throw new IllegalArgumentException(
          "An index named " + name + " already exists. Drop it, or give the new one another name");
    }
  }
}
