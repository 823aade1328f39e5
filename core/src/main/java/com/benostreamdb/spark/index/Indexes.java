package com.benostreamdb.spark.index;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import com.benostreamdb.spark.api.FileSlice;
import com.benostreamdb.spark.config.TableSettings;
import com.benostreamdb.spark.iceberg.IcebergTable;
import com.benostreamdb.spark.types.TableField;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.Predicate;
import org.apache.iceberg.Schema;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The indexes of one table, and their life from creation to vacuum. */
public final class Indexes extends StoredIndexes {
  private static final Logger LOG = LoggerFactory.getLogger(Indexes.class);

  private final IcebergTable table;

  private final IndexBuilds builds;

  public Indexes(IcebergTable table) {
    this(table, table.indexFolder());
  }

  /** In a shared log, it lists only the indexes whose origin is this table of ours. */
  public Indexes(IcebergTable table, String folder) {
    super(table.storage(), folder);
    this.table = table;
    this.builds = new IndexBuilds(table, store);
  }

  public static String usualName(List<TableField> columns, String algorithm) {
    return columns.stream().flatMap(column -> column.names().stream()).collect(joining("_"))
        + "_"
        + algorithm.toLowerCase(Locale.ROOT);
  }

  /** The algorithm's name as indexes store it, or an error that lists the valid ones. */
  public static String checkAlgorithm(String algorithm) {
    IndexKinds.of(algorithm);
    return algorithm.toLowerCase(Locale.ROOT);
  }

  /** A checked definition, which {@link #create} builds. */
  public Index define(
      String name, String algorithm, List<TableField> columns, Map<String, String> options) {
    if (name.isBlank()) {
      throw new IllegalArgumentException(
          "The index name is empty. Give a name, or leave the option out");
    }
    Map<String, String> lowerCased = new TreeMap<>();
    options.forEach((key, value) -> lowerCased.put(key.toLowerCase(Locale.ROOT), value));
    Index asked =
        new Index(
            UUID.randomUUID().toString(),
            name,
            0,
            checkAlgorithm(algorithm),
            columns.stream().map(TableField::id).toList(),
            List.of(),
            lowerCased,
            Map.of(),
            Index.State.ACTIVE,
            List.of(),
            null);
    return IndexKinds.of(asked).settle(asked, table);
  }

  public List<Index> definedLike(Index definition) {
    return active().stream().filter(definition::hasDefinitionOf).toList();
  }

  public IndexChange create(Index definition) {
    checkNameIsFree(store.read(), definition.name());
    return builds.create(definition, state -> checkNameIsFree(state, definition.name()));
  }

  public Index defineForKey(List<TableField> key) {
    return defineUsual(algorithmFor(key), key);
  }

  private static String algorithmFor(List<TableField> key) {
    return key.size() == 1 ? ScalarIndex.BITMAP : ScalarIndex.COMPOSITE_BITMAP;
  }

  private Index defineUsual(String algorithm, List<TableField> columns) {
    return define(usualName(columns, algorithm), algorithm, columns, Map.of());
  }

  public void coverKey(List<TableField> key) {
    cover(algorithmFor(key), key);
  }

  /**
   * Creates the index that a table's properties ask for. Those are committed, so this never fails.
   */
  void cover(String algorithm, List<TableField> columns) {
    try {
      Index definition = defineUsual(algorithm, columns);
      if (definedLike(definition).isEmpty()) {
        create(definition);
      }
    } catch (Exception e) {
      // Spark's checked exceptions arrive here undeclared.
      LOG.warn("{} has no {} index; add_index creates one", table.location(), algorithm, e);
    }
  }

  public IndexChange build(Index index) {
    return builds.extend(index, 1);
  }

  public IndexChange rebuild(Index index) {
    return builds.rebuild(index);
  }

  public IndexChange consolidate(Index index) {
    return builds.consolidate(index);
  }

  /** The active indexes that hold rows of files which the table has lost. */
  public List<Index> activeWithLostRows() {
    return active().stream()
        .filter(
            index ->
                index.segments().stream()
                    .flatMap(segment -> segment.slices().stream())
                    .anyMatch(lostFrom(latest(), index, Set.of())))
        .toList();
  }

  public void retireLostRows(Index index) {
    retire(index, lostFrom(latest(), index, Set.of()));
  }

  /**
   * Supersedes what no build will replace: the lost rows of dropped indexes, and all of an index
   * that has lost a column. A foreign table's columns depend on how it is read, so those stay.
   */
  public void retireUnusable() {
    if (!table.isForeign()) {
      dropThoseWithoutColumns();
    }
    retireOfDropped(Set.of());
  }

  /** Follows a DROP COLUMN. That is committed, so this never fails. */
  public void followDroppedColumns() {
    afterCommit("those of dropped columns stay until compact", this::retireUnusable);
  }

  /**
   * Leaves no copy of a lost or deleted row, and returns the number of deleted files. Files with
   * deletes are left uncovered, since a segment holds all of a file's rows.
   */
  public long purge() {
    dropThoseWithoutColumns();
    Set<String> withDeletes =
        latest().files().stream()
            .filter(file -> !file.deletes().isEmpty())
            .map(file -> file.data().location())
            .collect(toSet());
    retireOfDropped(withDeletes);
    active().forEach(index -> builds.withoutRowsOf(index, withDeletes));
    return freeSuperseded(0);
  }

  private void dropThoseWithoutColumns() {
    List<Index> active = active();
    if (!active.isEmpty()) {
      Schema columns = latest().schema();
      List<Index> lost = active.stream().filter(index -> index.columns(columns).isEmpty()).toList();
      if (!lost.isEmpty()) {
        drop(lost);
      }
    }
  }

  private void retireOfDropped(Set<String> alsoLost) {
    for (Index index : all()) {
      if (index.state() == Index.State.DELETED && !index.segments().isEmpty()) {
        retire(index, lostFrom(latest(), index, alsoLost));
      }
    }
  }

  /** The index has to be read before the snapshot, or a new segment would seem to be of no file. */
  private static Predicate<FileSlice> lostFrom(
      IcebergTable snapshot, Index index, Set<String> alsoLost) {
    if (index.columns(snapshot.schema()).isEmpty()) {
      return slice -> true;
    }
    Set<FileSlice> live =
        IndexKinds.of(index).rowsOf(index, snapshot).stream()
            .map(file -> file.withRows(0, 0))
            .collect(toSet());
    return slice -> alsoLost.contains(slice.path()) || !live.contains(slice.withRows(0, 0));
  }

  private IcebergTable latest() {
    return table.isForeign() ? table : table.latest();
  }

  /**
   * Follows a REPLACE of a table that had these columns. That is committed, so this never fails.
   */
  public void followReplacement(Schema replaced) {
    afterCommit(
        "rebuild_index or DROP INDEX mends them",
        () -> {
          IndexSuccessors successors = new IndexSuccessors(table, replaced, store.read());
          IndexState state = store.update(successors::appliedTo);
          if (TableSettings.AUTO_REFRESH.from(table.properties())) {
            for (Index index : state.in(Index.State.ACTIVE)) {
              if (successors.includes(index)) {
                afterCommit(
                    index.name() + " covers no row until build_index succeeds", () -> build(index));
              }
            }
          }
        });
  }

  private void afterCommit(String consequence, Runnable change) {
    try {
      change.run();
    } catch (Exception e) {
      // Spark's checked exceptions arrive here undeclared.
      LOG.warn("The indexes of {} did not follow its change; {}", table.location(), consequence, e);
    }
  }

  /** Indexes new rows if they are worth a segment. The write is committed, so this never fails. */
  public void refreshAfterWrite(Map<String, Integer> writtenDimensions) {
    for (Index found : usable()) {
      try {
        Integer dimension = writtenDimensions.get(found.name());
        Index index =
            dimension != null && found.learnt().isEmpty()
                ? learnDimension(found, dimension)
                : found;
        if (TableSettings.AUTO_REFRESH.from(table.properties())) {
          builds.extend(index, TableSettings.AUTO_REFRESH_ROWS.from(table.properties()));
        }
      } catch (Exception e) {
        // Spark's checked exceptions arrive here undeclared.
        LOG.warn(
            "Index {} of {} was not refreshed; its new rows are scanned until build_index succeeds",
            found.name(),
            table.location(),
            e);
      }
    }
  }

  @Override
  boolean includes(Index index) {
    return index.origin() == null || table.uuid().equals(index.origin().table());
  }

  @Override
  void checkRestorable(Index index) {
    if (index.columns(table.schema()).isEmpty()) {
      throw new IllegalArgumentException(
          "The table no longer has the columns of the index " + index.name() + ". Vacuum it");
    }
    IndexKinds.of(index).settle(index, table);
  }

  private Index learnDimension(Index index, int dimension) {
    return store
        .update(
            state ->
                state
                    .activeWithId(index.id())
                    .filter(current -> current.learnt().isEmpty())
                    .map(
                        current ->
                            state.with(
                                current.withContent(
                                    Map.of(HnswIndex.DIMENSION, Integer.toString(dimension)),
                                    current.segments())))
                    .orElse(state))
        .activeWithId(index.id())
        .orElse(index);
  }
}
