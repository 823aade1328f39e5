package com.benostreamdb.spark.table;

import com.benostreamdb.spark.iceberg.IcebergTable;
import java.util.List;
import com.benostreamdb.spark.api.Storage;
/** Deletes a dropped table's files. */
public final class TableFiles {
  private TableFiles() {}

  /** Spares a table that was put in its place or inside its folder, and files that others share. */
  public static void delete(Storage storage, String folder, String uuid) {
    if (IcebergTable.load(storage, folder).map(found -> found.uuid().equals(uuid) && found.ownsItsFiles()).orElse(true)) {
      List.of("metadata", "data", "_indexes").forEach(part -> storage.deleteFolder(folder + "/" + part));
      if (storage.list(folder).isEmpty()) {
        storage.deleteFolder(folder);
      }
    }
  }
}
