package com.benostreamdb.spark.index;

import com.benostreamdb.spark.api.Storage;
import com.benostreamdb.spark.common.config.KnownNames;
import com.benostreamdb.spark.common.types.SparkValues;
import com.benostreamdb.spark.common.types.TableField;
import com.benostreamdb.spark.source.TableSnapshot;
import com.benostreamdb.spark.source.foreign.SparkFilesSnapshot;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The checks that several kinds share. */
public final class IndexChecks {
  private IndexChecks() {}

  public static void checkParquet(String algorithm, TableSnapshot table) {
    if (table instanceof SparkFilesSnapshot) {
      throw new UnsupportedOperationException(
          "An index of the kind "
              + algorithm
              + " needs a Parquet or an Iceberg table. Create a covering index, or copy the table"
              + " with CREATE TABLE ... AS SELECT");
    }
  }

  public static void checkReadable(TableSnapshot table, List<TableField> columns) {
    for (TableField column : columns) {
      Optional<String> obstacle = table.obstacleTo(column.names().get(0));
      if (obstacle.isPresent()) {
        throw new UnsupportedOperationException(
            "Cannot index "
                + column.name()
                + ": "
                + obstacle.get()
                + ". Index another column, or copy the table with CREATE TABLE ... AS SELECT");
      }
    }
  }

  public static void checkOptions(
      String algorithm, Map<String, String> options, List<String> valid) {
    for (String option : options.keySet()) {
      if (!valid.contains(option)) {
        throw KnownNames.unknown(algorithm + " option", option, valid);
      }
    }
  }

  public static void checkScalar(String algorithm, TableField column) {
    if (!SparkValues.isPlain(column.field().type())) {
      throw new IllegalArgumentException(
          "An index of the kind "
              + algorithm
              + " cannot hold "
              + column.name()
              + ", which is "
              + column.sparkType().sql()
              + ". Index numbers, booleans, strings, binaries, dates or times");
    }
  }

  public static TableField onlyColumn(String algorithm, List<TableField> columns) {
    if (columns.size() != 1) {
      throw new IllegalArgumentException(
          "An index of the kind "
              + algorithm
              + " takes one column, and got "
              + columns.size()
              + ". Create an index for each, or one composite_bitmap for filters on all");
    }
    return columns.get(0);
  }

  /** That of a file which a task has written. */
  public static long sizeOfBuilt(Storage storage, String path) {
    return storage
        .status(path)
        .orElseThrow(
            () ->
                new IllegalStateException(
                    "The driver cannot see the segment "
                        + path
                        + ". Keep tables on storage that all machines share"))
        .size();
  }
}
