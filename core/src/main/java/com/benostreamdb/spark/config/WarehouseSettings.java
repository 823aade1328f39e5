package com.benostreamdb.spark.config;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.apache.spark.sql.internal.SQLConf;

/** Where the session's BenoStream catalogs keep their files. */
public final class WarehouseSettings {
  public static final String OPTION = "warehouse";

  /** The folder of a warehouse that is no namespace. */
  public static final String OWN_FOLDER = "_benostream";

  private static final String CATALOG = "spark.sql.catalog.";
  private static final Set<String> CLASSES =
      Set.of(
          "com.benostreamdb.spark.BenoStreamProcedureCatalog",
          "com.benostreamdb.spark.BenoStreamCatalog");

  private WarehouseSettings() {}

  public static String of(String catalog) {
    return SQLConf.get()
        .getConfString(CATALOG + catalog + "." + OPTION, SQLConf.get().warehousePath());
  }

  /** In the order of their catalogs' names. */
  public static List<String> all() {
    List<String> catalogs = new ArrayList<>();
    SQLConf.get()
        .getAllConfs()
        .foreach(
            setting ->
                setting._1().startsWith(CATALOG)
                    && CLASSES.contains(setting._2())
                    && catalogs.add(setting._1().substring(CATALOG.length())));
    return catalogs.stream().sorted().map(WarehouseSettings::of).distinct().toList();
  }
}
