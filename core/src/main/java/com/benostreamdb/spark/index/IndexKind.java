package com.benostreamdb.spark.index;

import com.benostreamdb.spark.api.FileSlice;
import com.benostreamdb.spark.api.SegmentSpec;
import com.benostreamdb.spark.config.KnownNames;
import com.benostreamdb.spark.iceberg.TableContexts;
import com.benostreamdb.spark.types.SparkValues;
import com.benostreamdb.spark.types.TableField;
import java.util.List;
import java.util.Map;

/** What one algorithm adds to the index framework on the Java side. */
interface IndexKind {
  /** What to build, the memory that a row takes meanwhile, and what is now known of the data. */
  record BuildPlan(SegmentSpec spec, long bytesPerRow, Map<String, String> learnt) {}

  /** Checks the columns and options, and returns the options with their defaults filled in. */
  Map<String, String> settle(List<TableField> columns, Map<String, String> options);

  BuildPlan plan(
      Index index, List<TableField> columns, List<FileSlice> rows, TableContexts contexts);

  static TableField onlyColumn(String algorithm, List<TableField> columns) {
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
