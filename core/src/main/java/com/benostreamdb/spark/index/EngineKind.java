package com.benostreamdb.spark.index;

import com.benostreamdb.spark.api.FileSlice;
import com.benostreamdb.spark.api.SegmentSpec;
import com.benostreamdb.spark.iceberg.IcebergTable;
import com.benostreamdb.spark.iceberg.TableContexts;
import com.benostreamdb.spark.types.TableField;
import java.util.List;
import java.util.Map;

/** A kind whose segments the engine builds from the table's files. */
interface EngineKind extends IndexKind {
  /** What to build, the memory that a row takes meanwhile, and what is now known of the data. */
  record BuildPlan(SegmentSpec spec, long bytesPerRow, Map<String, String> learnt) {}

  /** Checks the columns and options, and returns the options with their defaults filled in. */
  Map<String, String> settle(List<TableField> columns, Map<String, String> options);

  BuildPlan plan(
      Index index, List<TableField> columns, List<FileSlice> rows, TableContexts contexts);

  /** The format version that the engine writes this kind's segments in. */
  default int formatVersion() {
    return 1;
  }

  @Override
  default Index settle(Index asked, IcebergTable table) {
    if (table.sparkReader().isPresent()) {
      throw new UnsupportedOperationException(
          "An index of the kind "
              + asked.algorithm()
              + " needs a Parquet or an Iceberg table. Create a covering index, or copy the table"
              + " with CREATE TABLE ... AS SELECT");
    }
    List<TableField> columns = asked.columns(table.schema());
    IndexKind.checkReadable(table, columns);
    return asked.withDefinition(List.of(), settle(columns, asked.options()));
  }

  @Override
  default long rowsPerSegment(Index index, IcebergTable table) {
    return SegmentBuildJob.rowsPerSegment(
        plan(
            index,
            index.columns(table.schema()),
            IndexBuilds.rowsOf(index, table),
            new TableContexts(table, table.files())));
  }

  @Override
  default Index build(Index index, IcebergTable table, List<FileSlice> rows, String folder) {
    TableContexts contexts = new TableContexts(table, table.files());
    BuildPlan plan = plan(index, index.columns(table.schema()), rows, contexts);
    return index.withContent(
        plan.learnt(),
        SegmentBuildJob.run(index, plan, rows, contexts, folder, table.properties()).stream()
            .map(segment -> segment.withFormatVersion(formatVersion()))
            .toList());
  }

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
}
