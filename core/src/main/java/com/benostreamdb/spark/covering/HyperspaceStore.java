package com.benostreamdb.spark.covering;

import com.benostreamdb.spark.config.WarehouseSettings;
import com.benostreamdb.spark.iceberg.Foreign;
import com.benostreamdb.spark.index.StoredIndexes;
import com.benostreamdb.spark.jni.NativeEngine;
import com.benostreamdb.spark.storage.Locations;
import java.util.Objects;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.internal.SQLConf;

/** The one log that holds all of the indexes made through the Hyperspace API. */
public record HyperspaceStore(String folder) {
  public static final String SYSTEM_PATH = "spark.hyperspace.system.path";

  /** The folder is one of its own, so that Microsoft's Hyperspace can share the system path. */
  public static HyperspaceStore ofSession() {
    SQLConf settings = SQLConf.get();
    String path =
        Objects.requireNonNullElseGet(
            settings.getConfString(SYSTEM_PATH, null), () -> settings.warehousePath() + "/indexes");
    return new HyperspaceStore(
        Foreign.indexesIn(
            Locations.qualify(path, SparkSession.active()) + "/" + WarehouseSettings.OWN_FOLDER));
  }

  public StoredIndexes indexes() {
    return new StoredIndexes(NativeEngine.get().storage(), folder);
  }
}
