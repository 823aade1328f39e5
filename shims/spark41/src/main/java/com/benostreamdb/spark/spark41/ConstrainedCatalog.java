package com.benostreamdb.spark.spark41;

import org.apache.spark.sql.catalyst.analysis.NoSuchNamespaceException;
import org.apache.spark.sql.catalyst.analysis.NoSuchTableException;
import org.apache.spark.sql.catalyst.analysis.TableAlreadyExistsException;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.StagedTable;
import org.apache.spark.sql.connector.catalog.StagingTableCatalog;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.catalog.TableInfo;

/** Takes the constraints of new tables. Spark 4.0 loads this too, and never calls it. */
public interface ConstrainedCatalog extends StagingTableCatalog {
  @Override
  default Table createTable(Identifier identifier, TableInfo table)
      throws TableAlreadyExistsException, NoSuchNamespaceException {
    return createTable(
        identifier, table.columns(), table.partitions(), Constraints.asProperties(table));
  }

  @Override
  default StagedTable stageCreate(Identifier identifier, TableInfo table)
      throws TableAlreadyExistsException, NoSuchNamespaceException {
    return stageCreate(
        identifier, table.columns(), table.partitions(), Constraints.asProperties(table));
  }

  @Override
  default StagedTable stageReplace(Identifier identifier, TableInfo table)
      throws NoSuchTableException, NoSuchNamespaceException {
    return stageReplace(
        identifier, table.columns(), table.partitions(), Constraints.asProperties(table));
  }

  @Override
  default StagedTable stageCreateOrReplace(Identifier identifier, TableInfo table)
      throws NoSuchNamespaceException {
    return stageCreateOrReplace(
        identifier, table.columns(), table.partitions(), Constraints.asProperties(table));
  }
}
