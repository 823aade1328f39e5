package com.benostreamdb.spark.path;

import com.benostreamdb.spark.config.KnownNames;
import com.benostreamdb.spark.table.BenoStreamTable;
import com.benostreamdb.spark.table.SqlNames;
import com.benostreamdb.spark.table.TableDefinition;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.spark.sql.DataFrameWriterV2;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SQLContext;
import org.apache.spark.sql.SaveMode;
import org.apache.spark.sql.catalyst.analysis.NoSuchTableException;
import org.apache.spark.sql.catalyst.analysis.TableAlreadyExistsException;
import org.apache.spark.sql.connector.catalog.SupportsRead;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.catalog.TableCapability;
import org.apache.spark.sql.connector.catalog.TableProvider;
import org.apache.spark.sql.connector.expressions.Transform;
import org.apache.spark.sql.connector.read.ScanBuilder;
import org.apache.spark.sql.sources.BaseRelation;
import org.apache.spark.sql.sources.CreatableRelationProvider;
import org.apache.spark.sql.sources.DataSourceRegister;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import scala.collection.JavaConverters;

/**
 * {@code format("benostream")}. Its tables are read-only to Spark, which therefore hands every save
 * to {@link #createRelation}: only there can a save create the table in any mode.
 */
public final class BenoStreamSource
    implements DataSourceRegister, TableProvider, CreatableRelationProvider {
  @Override
  public String shortName() {
    return TableDefinition.PROVIDER;
  }

  @Override
  public boolean supportsExternalMetadata() {
    return true;
  }

  @Override
  public StructType inferSchema(CaseInsensitiveStringMap options) {
    return PathTables.load(pathOf(options)).schema();
  }

  @Override
  public Table getTable(StructType schema, Transform[] partitions, Map<String, String> options) {
    String path = pathOf(new CaseInsensitiveStringMap(options));
    return new PathReader(
        path, schema, PathTables.find(path).flatMap(table -> table.iceberg().snapshotId()));
  }

  /** Overrides a method of Spark 4. The table checks the types when it is created. */
  public boolean supportsDataType(DataType type) {
    return true;
  }

  @Override
  public BaseRelation createRelation(
      SQLContext context,
      SaveMode mode,
      scala.collection.immutable.Map<String, String> parameters,
      Dataset<Row> rows) {
    CaseInsensitiveStringMap options =
        new CaseInsensitiveStringMap(JavaConverters.mapAsJavaMap(parameters));
    KnownNames.checkOptions("write option", options, List.of());
    if (!options.getOrDefault("__partition_columns", "[]").equals("[]")
        || options.containsKey("__clustering_columns")) {
      throw new UnsupportedOperationException(
          "BenoStream tables cannot be partitioned or clustered. Leave that out: scans skip files"
              + " by their statistics");
    }
    String path = pathOf(options);
    rows.sparkSession()
        .conf()
        .set("spark.sql.catalog." + PathCatalog.NAME, PathCatalog.class.getName());
    try {
      save(rows.writeTo(SqlNames.quote(List.of(PathCatalog.NAME, path))), mode, path);
    } catch (NoSuchTableException e) {
      throw new IllegalStateException(
          "Another writer deleted the table at " + path + ". Save again", e);
    }
    return new BaseRelation() {
      @Override
      public SQLContext sqlContext() {
        return context;
      }

      @Override
      public StructType schema() {
        return rows.schema();
      }
    };
  }

  private static void save(DataFrameWriterV2<Row> writer, SaveMode mode, String path)
      throws NoSuchTableException {
    if (PathTables.find(path).isEmpty() && creates(writer)) {
      return;
    }
    if (mode == SaveMode.Append) {
      writer.append();
    } else if (mode == SaveMode.Overwrite) {
      writer.overwrite(org.apache.spark.sql.functions.lit(true));
    } else if (mode == SaveMode.ErrorIfExists) {
      throw new IllegalArgumentException(
          "A table already exists at " + path + ". Use mode(\"append\") or mode(\"overwrite\")");
    }
  }

  /** False if another writer got there first. */
  private static boolean creates(DataFrameWriterV2<Row> writer) {
    try {
      writer.create();
      return true;
    } catch (Exception e) {
      // Spark throws its checked exception undeclared.
      if (e instanceof TableAlreadyExistsException
          || e instanceof org.apache.iceberg.exceptions.AlreadyExistsException) {
        return false;
      }
      throw e;
    }
  }

  private static String pathOf(CaseInsensitiveStringMap options) {
    String path = options.get("path");
    if (path == null) {
      throw new IllegalArgumentException(
          "format(\"benostream\") needs one path. Pass it to load or save, or name a table in a"
              + " BenoStream catalog");
    }
    return path;
  }

  /**
   * The snapshot is part of equality, so that Spark's cache does not answer a load after a write.
   */
  private record PathReader(String name, StructType schema, Optional<Long> loadedAt)
      implements SupportsRead {
    @Override
    public Set<TableCapability> capabilities() {
      return Set.of(TableCapability.BATCH_READ);
    }

    @Override
    public ScanBuilder newScanBuilder(CaseInsensitiveStringMap options) {
      BenoStreamTable table = PathTables.load(name);
      if (!table.schema().catalogString().equals(schema.catalogString())) {
        throw new IllegalArgumentException(
            "The table at "
                + name
                + " has the columns "
                + table.schema().toDDL()
                + ". Load it again, without a schema");
      }
      return table.newScanBuilder(options);
    }
  }
}
