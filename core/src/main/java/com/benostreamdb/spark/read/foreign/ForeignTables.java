package com.benostreamdb.spark.read.foreign;

import com.benostreamdb.spark.api.Storage;
import com.benostreamdb.spark.common.Context;
import com.benostreamdb.spark.common.config.WarehouseSettings;
import com.benostreamdb.spark.common.plan.Plans;
import com.benostreamdb.spark.read.scan.ScannedTable;
import com.benostreamdb.spark.source.TableSnapshot;
import com.benostreamdb.spark.source.foreign.DeltaRelation;
import com.benostreamdb.spark.source.foreign.FileSource;
import com.benostreamdb.spark.source.foreign.ForeignLog;
import com.benostreamdb.spark.source.foreign.ForeignSource;
import com.benostreamdb.spark.source.foreign.TableFormats;
import com.benostreamdb.spark.storage.Locations;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.SubqueryAlias;
import org.apache.spark.sql.catalyst.plans.logical.View;
import org.apache.spark.sql.connector.catalog.Table;

/** Loads the tables of other catalogs and formats for a procedure of the given catalog. */
public final class ForeignTables {
  private ForeignTables() {}

  public static TableSnapshot named(Context context, String name, String catalog) {
    return prepare(context, name, context.session().table(name), catalog);
  }

  public static TableSnapshot inFolder(Context context, String path, String catalog) {
    return prepare(context, path, read(context, path), catalog);
  }

  /** The Delta table or the Parquet files at a path, as Spark reads them. */
  public static Dataset<Row> filesIn(Context context, String path) {
    return checked(read(context, path));
  }

  /** The same rows, unless they are the files of a table format, read as plain ones. */
  public static Dataset<Row> checked(Dataset<Row> rows) {
    LogicalPlan source =
        Plans.last(
            Plans.chain(
                rows.queryExecution().analyzed(),
                node ->
                    node instanceof SubqueryAlias
                        || node instanceof View
                        || node instanceof Project
                        || node instanceof Filter));
    FileSource.of(source).ifPresent(FileSource::checkIsPlain);
    return rows;
  }

  private static Dataset<Row> read(Context context, String path) {
    String location = Locations.qualify(path, context.session());
    try {
      return readLocation(context, path, location);
    } catch (Exception | AssertionError e) {
      // Spark asserts on a mixed folder, and none of its errors names a table format.
      Optional<String> refusal = TableFormats.refusalOf(context, location);
      if (refusal.isPresent()) {
        throw new UnsupportedOperationException(refusal.get(), e);
      }
      throw e;
    }
  }

  private static Dataset<Row> readLocation(Context context, String path, String location) {
    Storage storage = context.storage();
    List<String> children =
        storage.status(location).isEmpty() ? storage.list(location) : List.of("");
    if (children.isEmpty() && FileSource.isPattern(location)) {
      return context.session().read().parquet(location);
    } else if (children.isEmpty()) {
      throw new IllegalArgumentException(
          "There is no table at "
              + path
              + ". Give the folder that holds its metadata folder, or its Parquet files");
    }
    return children.contains("_delta_log") && DeltaRelation.hasConnector()
        ? context.session().read().format("delta").load(location)
        : context.session().read().option("__globPaths__", "false").parquet(location);
  }

  private static TableSnapshot prepare(
      Context context, String name, Dataset<Row> rows, String catalog) {
    // Spark pads CHAR columns in a projection.
    LogicalPlan leaf =
        Plans.last(
            Plans.chain(
                rows.queryExecution().analyzed(),
                node -> node instanceof SubqueryAlias || node instanceof Project));
    if (Plans.part(leaf, Table.class).orElse(null) instanceof ScannedTable ours) {
      return ours.source();
    }
    ForeignSource source =
        ForeignSource.of(leaf)
            .orElseThrow(
                () ->
                    new UnsupportedOperationException(
                        name
                            + " is no Iceberg, Delta, Parquet, CSV, JSON or ORC table. Name one"
                            + " that is, or copy it with CREATE TABLE ... AS SELECT"));
    // The indexes of a refused folder can still be listed and removed.
    if (!IndexedSource.hasIndexes(context, source)) {
      FileSource.of(leaf).ifPresent(FileSource::checkIsPlain);
    }
    return source.prepare(
        context,
        IndexedSource.find(context, source)
            .map(IndexedSource::log)
            .orElseGet(() -> ForeignLog.in(context, WarehouseSettings.of(catalog), source.id())));
  }
}
