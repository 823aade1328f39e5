package com.benostreamdb.spark.foreign;

import com.benostreamdb.spark.api.Storage;
import com.benostreamdb.spark.config.WarehouseSettings;
import com.benostreamdb.spark.iceberg.IcebergTable;
import com.benostreamdb.spark.jni.NativeEngine;
import com.benostreamdb.spark.storage.JsonLog;
import com.benostreamdb.spark.storage.Locations;
import com.benostreamdb.spark.types.TableField;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;

/** What we keep about a foreign table, in a folder of a warehouse. */
public record ForeignLog(Storage storage, String folder) {
  /**
   * An Iceberg table has only a key.
   *
   * @param fieldIds by each field's full name in lower case. None is used twice
   * @param files by path, as of the last procedure
   */
  record State(
      List<Integer> primaryKey,
      Map<String, Integer> fieldIds,
      List<ParquetLayout> layouts,
      Map<String, KnownFile> files) {
    /** With ids for those of the columns that have none. */
    State numbering(StructType columns) {
      return new State(primaryKey, ColumnNumbering.ids(columns, fieldIds), layouts, files);
    }
  }

  /** {@code layout} is a place in the state's list. */
  record KnownFile(String version, long rows, int layout) {}

  private static final State EMPTY = new State(List.of(), Map.of(), List.of(), Map.of());

  public static Optional<ForeignLog> of(IcebergTable table) {
    return Optional.ofNullable(table.foreign())
        .map(foreign -> new ForeignLog(table.storage(), foreign.folder()));
  }

  static ForeignLog in(String warehouse, UUID table) {
    return new ForeignLog(
        NativeEngine.get().storage(),
        Locations.qualify(warehouse, SparkSession.active())
            + "/"
            + WarehouseSettings.OWN_FOLDER
            + "/foreign/"
            + table);
  }

  /** One for each of the session's warehouses. */
  static Stream<ForeignLog> candidates(UUID table) {
    return WarehouseSettings.all().stream().map(warehouse -> in(warehouse, table));
  }

  /** Empty if there is none, or the table has lost one of its columns. */
  public List<TableField> primaryKey(Schema schema) {
    List<Integer> ids = read().primaryKey();
    List<TableField> key =
        ids.stream().flatMap(id -> TableField.withId(schema, id).stream()).toList();
    return key.size() == ids.size() ? key : List.of();
  }

  public void setPrimaryKey(List<TableField> key) {
    update(
        state ->
            new State(
                key.stream().map(TableField::id).toList(),
                state.fieldIds,
                state.layouts,
                state.files));
  }

  State read() {
    return log().read();
  }

  State update(UnaryOperator<State> change) {
    return log().update(change);
  }

  private JsonLog<State> log() {
    return new JsonLog<>(storage, folder + "/table", State.class, EMPTY);
  }
}
