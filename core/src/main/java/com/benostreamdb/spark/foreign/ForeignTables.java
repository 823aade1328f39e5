package com.benostreamdb.spark.foreign;

import com.benostreamdb.spark.api.Storage;
import com.benostreamdb.spark.config.WarehouseSettings;
import com.benostreamdb.spark.iceberg.IcebergTable;
import com.benostreamdb.spark.jni.NativeEngine;
import com.benostreamdb.spark.plan.Plans;
import com.benostreamdb.spark.scan.ScannedTable;
import com.benostreamdb.spark.storage.Locations;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.SubqueryAlias;
import org.apache.spark.sql.connector.catalog.Table;

/** Loads the tables of other catalogs and formats for a procedure of the given catalog. */
public final class ForeignTables {
  private ForeignTables() {}

  public static IcebergTable named(String name, String catalog) {
    return prepare(name, SparkSession.active().table(name), catalog);
  }

  public static IcebergTable inFolder(String path, String catalog) {
    return prepare(path, filesIn(path), catalog);
  }

  /** The Parquet files at a path, as Spark reads them. */
  public static Dataset<Row> filesIn(String path) {
    String location = Locations.qualify(path, SparkSession.active());
    Storage storage = NativeEngine.get().storage();
    if (storage.status(location).isEmpty() && storage.list(location).isEmpty()) {
      throw new IllegalArgumentException(
          "There is no table at "
              + path
              + ". Give the folder that holds its metadata folder, or its Parquet files");
    }
    return SparkSession.active().read().option("__globPaths__", "false").parquet(location);
  }

  private static IcebergTable prepare(String name, Dataset<Row> rows, String catalog) {
    // Spark pads CHAR columns in a projection.
    LogicalPlan leaf =
        Plans.last(
            Plans.chain(
                rows.queryExecution().analyzed(),
                node -> node instanceof SubqueryAlias || node instanceof Project));
    if (Plans.part(leaf, Table.class).orElse(null) instanceof ScannedTable ours) {
      return ours.iceberg();
    }
    ForeignSource source =
        ForeignSource.of(leaf)
            .orElseThrow(
                () ->
                    new UnsupportedOperationException(
                        name
                            + " is no Iceberg, Parquet, CSV, JSON or ORC table. Name one that is,"
                            + " or copy it with CREATE TABLE ... AS SELECT"));
    return source.prepare(
        IndexedSource.find(source)
            .map(IndexedSource::log)
            .orElseGet(() -> ForeignLog.in(WarehouseSettings.of(catalog), source.id())));
  }
}
