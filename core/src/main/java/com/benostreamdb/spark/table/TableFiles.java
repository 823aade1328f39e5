package com.benostreamdb.spark.table;

import com.benostreamdb.spark.api.Storage;
import com.benostreamdb.spark.iceberg.IcebergTable;
import java.util.List;
import java.util.regex.Pattern;

/** Keeps a table's files apart from those of others. */
public final class TableFiles {
  private static final List<String> FOLDERS = List.of("metadata", "data", "_indexes");
  private static final Pattern OWN_NAME =
      Pattern.compile(
          "(\\d{5,}-ID-\\d{5,}\\.parquet|ID-deletes\\.\\w+|ID\\.probe|ID-m\\d+\\.avro|snap-.*-ID\\.avro|v\\d+\\.metadata\\.json|version-hint\\.text)(#\\d+)?"
              .replace("ID", "[-0-9a-f]{36}"));

  private TableFiles() {}

  /** Spares a table that was put in its place or inside its folder, and files that others share. */
  public static void delete(Storage storage, String folder, String uuid) {
    if (IcebergTable.load(storage, folder)
        .map(found -> found.uuid().equals(uuid) && found.ownsItsFiles())
        .orElse(true)) {
      FOLDERS.forEach(part -> storage.deleteFolder(folder + "/" + part));
      if (storage.list(folder).isEmpty()) {
        storage.deleteFolder(folder);
      }
    }
  }

  /**
   * A new table's clean-up would take files in these folders for its own. A racing writer's pass.
   */
  public static void checkNoForeignFiles(Storage storage, String folder) {
    for (String part : List.of("/data", "/metadata")) {
      if (!storage.list(folder + part).stream().allMatch(OWN_NAME.asMatchPredicate())) {
        throw notEmpty(folder + part);
      }
    }
  }

  public static void checkEmpty(Storage storage, String folder) {
    if (!storage.list(folder).stream()
        .allMatch(name -> FOLDERS.contains(name) && storage.list(folder + "/" + name).isEmpty())) {
      throw notEmpty(folder);
    }
  }

  private static IllegalArgumentException notEmpty(String folder) {
    return new IllegalArgumentException(
        "The folder "
            + folder
            + " is not empty. Give a new table an empty folder, or take an Iceberg table that is"
            + " there with CREATE TABLE ... LOCATION and no query");
  }
}
