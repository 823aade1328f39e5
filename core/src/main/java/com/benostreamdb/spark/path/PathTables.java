package com.benostreamdb.spark.path;

/** Tables that are named by their folder. */
public final class PathTables {
  private PathTables() {}

  public static Optional<BenoStreamTable> find(String path) {
    Shims.get();
    String location = Locations.qualify(path, SparkSession.active());
    return IcebergTable.load(NativeEngine.get().storage(), location).map(table -> new BenoStreamTable(location, table));
  }

  public static BenoStreamTable load(String path) {
    return find(path).orElseThrow(() -> new IllegalArgumentException("There is no table at " + path + ". Give the folder that holds its metadata folder"));
  }
}
