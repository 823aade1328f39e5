package com.benostreamdb.spark.index;

import com.benostreamdb.spark.api.FileSlice;
import com.benostreamdb.spark.api.SegmentSpec;
import com.benostreamdb.spark.iceberg.TableContexts;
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
}
