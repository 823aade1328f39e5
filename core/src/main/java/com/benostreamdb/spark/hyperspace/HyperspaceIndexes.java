package com.benostreamdb.spark.hyperspace;

import com.benostreamdb.spark.BenoStreamExtensions;
import com.benostreamdb.spark.api.FileSlice;
import com.benostreamdb.spark.common.Context;
import com.benostreamdb.spark.common.config.KnownNames;
import com.benostreamdb.spark.common.config.SessionSettings;
import com.benostreamdb.spark.common.types.ColumnNames;
import com.benostreamdb.spark.common.types.SparkTypes;
import com.benostreamdb.spark.common.types.TableField;
import com.benostreamdb.spark.index.Index;
import com.benostreamdb.spark.index.IndexChange;
import com.benostreamdb.spark.index.Indexes;
import com.benostreamdb.spark.kinds.covering.CoveringKind;
import com.benostreamdb.spark.kinds.covering.CoveringState;
import com.benostreamdb.spark.kinds.covering.HyperspaceStore;
import com.benostreamdb.spark.kinds.covering.Origins;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;

/** What the Hyperspace API does, for Scala, Java, Python and Connect alike. */
public final class HyperspaceIndexes {
  private static final StructType LISTING =
      new StructType()
          .add("name", DataTypes.StringType, false)
          .add("indexedColumns", DataTypes.createArrayType(DataTypes.StringType), false)
          .add("includedColumns", DataTypes.createArrayType(DataTypes.StringType), false)
          .add("numBuckets", DataTypes.IntegerType, false)
          .add("schema", DataTypes.StringType, false)
          .add("indexLocation", DataTypes.StringType, false)
          .add("state", DataTypes.StringType, false);

  private static final StructType DESCRIPTION =
      LISTING
          .add("numIndexFiles", DataTypes.LongType, false)
          .add("sizeIndexFiles", DataTypes.LongType, false)
          .add("numSourceFiles", DataTypes.LongType, false)
          .add("sizeSourceFiles", DataTypes.LongType, false);

  private final SparkSession session;

  public HyperspaceIndexes(SparkSession session) {
    this.session = session;
  }

  public static void enable(SparkSession session) {
    BenoStreamExtensions.addRule(session);
    session.conf().set(SessionSettings.COVERING.key(), "all");
  }

  /** The covering indexes of tables are no longer used either. */
  public static void disable(SparkSession session) {
    session.conf().set(SessionSettings.COVERING.key(), "none");
  }

  public static boolean isEnabled(SparkSession session) {
    return SessionSettings.COVERING.parse(
            session.sessionState().conf().getConfString(SessionSettings.COVERING.key(), null))
        == SessionSettings.Covering.ALL;
  }

  public void create(Dataset<?> rows, String name, List<String> indexed, List<String> included) {
    run(
        store -> {
          stored(store, name)
              .ifPresent(
                  same -> {
                    throw new HyperspaceException(
                        "An index named "
                            + name
                            + " already exists. "
                            + (same.state() == Index.State.ACTIVE
                                ? "Delete and vacuum it"
                                : "It is deleted: restore or vacuum it")
                            + ", or choose another name");
                  });
          PlainRead source = PlainRead.of(rows, store);
          Schema schema = source.table().schema();
          String include =
              included.stream()
                  .map(column -> columnOf(schema, column))
                  .flatMap(
                      column ->
                          column.names().size() == 1
                              ? Stream.of("`" + column.name().replace("`", "``") + "`")
                              : Stream.of(column.sqlName()))
                  .collect(Collectors.joining(","));
          Indexes indexes = store.indexesOf(source.table());
          return indexes.create(
              CoveringState.withSource(
                  indexes.define(
                      name,
                      CoveringKind.ALGORITHM,
                      indexed.stream().map(column -> columnOf(schema, column)).toList(),
                      Map.of(CoveringKind.INCLUDE, include)),
                  source.origin()));
        });
  }

  private static TableField columnOf(Schema schema, String name) {
    return TableField.named(schema, name)
        .or(() -> TableField.named(schema, name.split("\\.")))
        .orElseGet(() -> ColumnNames.find(schema, name));
  }

  /** Deleted indexes too, until they are vacuumed. */
  public Dataset<Row> list() {
    return run(
        store ->
            session.createDataFrame(
                store.indexes().all().stream()
                    .filter(Index::hasKnownKind)
                    .map(index -> RowFactory.create(listed(store, index).toArray()))
                    .toList(),
                LISTING));
  }

  /**
   * The index's row of {@link #list}, with the counts and bytes of its files and those it covers.
   */
  public Dataset<Row> describe(String name) {
    return run(
        store -> {
          Index index = existing(store, name);
          List<FileSlice> sources =
              index.segments().stream()
                  .flatMap(segment -> segment.slices(store.context().storage()).stream())
                  .toList();
          List<Object> values = new ArrayList<>(listed(store, index));
          values.addAll(
              List.of(
                  index.segments().stream()
                      .mapToLong(segment -> index.filesOf(segment).size())
                      .sum(),
                  index.sizeBytes(),
                  (long) sources.size(),
                  sources.stream().mapToLong(FileSlice::fileSize).sum()));
          return session.createDataFrame(List.of(RowFactory.create(values.toArray())), DESCRIPTION);
        });
  }

  private static List<Object> listed(HyperspaceStore store, Index index) {
    Schema schema = Origins.columnsOf(index);
    List<TableField> keys = index.columns(schema);
    List<TableField> included = index.included(schema);
    return List.of(
        index.name(),
        keys.stream().map(TableField::name).toArray(String[]::new),
        included.stream().map(TableField::name).toArray(String[]::new),
        CoveringKind.BUCKETS.from(index.options()),
        SparkTypes.schemaOf(
                new Schema(
                    Stream.concat(keys.stream(), included.stream())
                        .map(TableField::field)
                        .toList()))
            .json(),
        store.indexes().folderOf(index),
        index.state().name());
  }

  /** A "quick" refresh has nothing to do: every query compares the index with its source. */
  public void refresh(String name, String mode) {
    run(
        store -> {
          String known = modeAmong(mode, "refresh", List.of("full", "incremental", "quick"));
          Index index = active(store, name);
          return known.equals("quick")
              ? index
              : known.equals("full")
                  ? sourceOf(store, index).rebuild(index)
                  : sourceOf(store, index).build(index);
        });
  }

  /** Both modes merge what refreshes have added, and cover the source as it is now. */
  public void optimize(String name, String mode) {
    run(
        store -> {
          modeAmong(mode, "optimize", List.of("quick", "full"));
          Index index = active(store, name);
          return sourceOf(store, index).consolidate(index);
        });
  }

  public void delete(String name) {
    run(store -> store.indexes().drop(List.of(active(store, name))));
  }

  public void restore(String name) {
    run(store -> store.indexes().restore(deleted(store, name, "restored").name()));
  }

  /** Also frees what killed builds have left. */
  public void vacuum(String name) {
    run(
        store -> {
          List<IndexChange> freed = store.indexes().vacuum(deleted(store, name, "vacuumed").name());
          long cutoff = System.currentTimeMillis() - SessionSettings.ORPHAN_MIN_AGE.current();
          store.indexes().unnamedFiles().stream()
              .filter(file -> file.modifiedMillis() <= cutoff)
              .forEach(file -> store.context().storage().delete(file.path()));
          return freed;
        });
  }

  /** A build holds no lock, and changes nothing until it commits, so none is left to undo. */
  public void cancel(String name) {
    run(store -> existing(store, name));
  }

  public String explain(Dataset<?> query, boolean verbose) {
    return run(store -> Explanation.of(query, verbose));
  }

  /** An empty {@code indexName} means all indexes. */
  public String whyNot(Dataset<?> query, String indexName, boolean extended) {
    return run(store -> WhyNot.of(query, store.indexes().all(), indexName, extended));
  }

  private static Indexes sourceOf(HyperspaceStore store, Index index) {
    return store.indexesOf(Origins.load(index, store));
  }

  private static String modeAmong(String mode, String operation, List<String> modes) {
    return modes.stream()
        .filter(known -> known.equalsIgnoreCase(mode))
        .findFirst()
        .orElseThrow(() -> KnownNames.unknown(operation + " mode", mode, modes));
  }

  private static Optional<Index> stored(HyperspaceStore store, String name) {
    return store.indexes().all().stream()
        .filter(index -> index.name().equalsIgnoreCase(name))
        .min(Comparator.comparing(Index::state));
  }

  private static Index existing(HyperspaceStore store, String name) {
    return stored(store, name)
        .orElseThrow(
            () ->
                new HyperspaceException(
                    "There is no index named "
                        + name
                        + " in "
                        + store.folder()
                        + ". indexes lists those there, and "
                        + HyperspaceStore.SYSTEM_PATH
                        + " sets the place"));
  }

  private static Index active(HyperspaceStore store, String name) {
    Index index = existing(store, name);
    if (index.state() != Index.State.ACTIVE) {
      throw new HyperspaceException("The index " + name + " is deleted. Restore it first");
    }
    return index;
  }

  private static Index deleted(HyperspaceStore store, String name, String done) {
    Index index = existing(store, name);
    if (index.state() != Index.State.DELETED) {
      throw new HyperspaceException(
          "The index "
              + name
              + " is active, and only a deleted one can be "
              + done
              + ". Delete it first");
    }
    return index;
  }

  private <T> T run(Function<HyperspaceStore, T> operation) {
    Context context = Context.of(session);
    try {
      return context.whileActive(() -> operation.apply(HyperspaceStore.of(context)));
    } catch (HyperspaceException e) {
      throw e;
    } catch (IllegalArgumentException | IllegalStateException | UnsupportedOperationException e) {
      throw new HyperspaceException(e);
    }
  }
}
