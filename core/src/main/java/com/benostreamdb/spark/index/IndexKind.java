package com.benostreamdb.spark.index;

import com.benostreamdb.spark.api.FileSlice;
import com.benostreamdb.spark.config.KnownNames;
import com.benostreamdb.spark.iceberg.IcebergTable;
import com.benostreamdb.spark.types.SparkValues;
import com.benostreamdb.spark.types.TableField;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** What one algorithm adds to the index framework. */
public interface IndexKind {
  /** A kind that builds on packages above this one, and so is found as a service. */
  interface Provided extends IndexKind {
    String algorithm();
  }

  /** Checks a definition against the table, and fills in its defaults. */
  Index settle(Index asked, IcebergTable table);

  /** The table's rows as the index's segments name them. */
  default List<FileSlice> rowsOf(Index index, IcebergTable table) {
    return table.rows();
  }

  /** Segments of an earlier format version would answer the index's queries badly. */
  default int earliestUsableFormat(Index index) {
    return 1;
  }

  /** The rows of a full segment. Smaller ones are merged in time. */
  long rowsPerSegment(Index index, IcebergTable table);

  /** The index with only the new segments, which are written under the folder. */
  Index build(Index index, IcebergTable table, List<FileSlice> rows, String folder);

  static void checkReadable(IcebergTable table, List<TableField> columns) {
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

  static void checkOptions(String algorithm, Map<String, String> options, List<String> valid) {
    for (String option : options.keySet()) {
      if (!valid.contains(option)) {
        throw KnownNames.unknown(algorithm + " option", option, valid);
      }
    }
  }

  static void checkScalar(String algorithm, TableField column) {
    if (!SparkValues.isPlain(column.field().type())) {
      throw new IllegalArgumentException(
          "A "
              + algorithm
              + " index cannot hold "
              + column.name()
              + ", which is "
              + column.sparkType().sql()
              + ". Index numbers, booleans, strings, binaries, dates or times");
    }
  }
}
