package com.benostreamdb.spark;

import com.benostreamdb.spark.catalog.SessionTables;
import com.benostreamdb.spark.spark41.Constraints;
import org.apache.spark.sql.catalyst.analysis.NoSuchNamespaceException;
import org.apache.spark.sql.catalyst.analysis.NoSuchTableException;
import org.apache.spark.sql.catalyst.analysis.TableAlreadyExistsException;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.StagedTable;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.catalog.TableInfo;

/**
 * For {@code spark.sql.catalog.spark_catalog}: lets it hold tables {@code USING benostream}. Spark
 * 4.0 never calls these methods.
 */
public class BenoStreamSessionCatalog extends SessionTables {
  @Override
  public Table createTable(Identifier identifier, TableInfo table)
      throws TableAlreadyExistsException, NoSuchNamespaceException {
    return createTable(
        identifier, table.columns(), table.partitions(), Constraints.asProperties(table));
  }

  @Override
  public StagedTable stageCreate(Identifier identifier, TableInfo table)
      throws TableAlreadyExistsException, NoSuchNamespaceException {
    return stageCreate(
        identifier, table.columns(), table.partitions(), Constraints.asProperties(table));
  }

  @Override
  public StagedTable stageReplace(Identifier identifier, TableInfo table)
      throws NoSuchTableException, NoSuchNamespaceException {
    return stageReplace(
        identifier, table.columns(), table.partitions(), Constraints.asProperties(table));
  }

  @Override
  public StagedTable stageCreateOrReplace(Identifier identifier, TableInfo table)
      throws NoSuchNamespaceException {
    return stageCreateOrReplace(
        identifier, table.columns(), table.partitions(), Constraints.asProperties(table));
  }
}
