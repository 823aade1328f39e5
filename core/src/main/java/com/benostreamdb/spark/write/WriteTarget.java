package com.benostreamdb.spark.write;

import com.benostreamdb.spark.iceberg.IcebergTable;
import com.benostreamdb.spark.index.Index;
import com.benostreamdb.spark.index.Indexes;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * The table that a write goes to, and the indexes that its rows have to fit.
 *
 * @param afterCommit gets the dimension that was written for each index, by its name
 */
public record WriteTarget(
    IcebergTable table, List<Index> indexes, Consumer<Map<String, Integer>> afterCommit) {
  public static WriteTarget existing(IcebergTable table) {
    Indexes indexes = new Indexes(table);
    return new WriteTarget(table, indexes.usable(), indexes::refreshAfterWrite);
  }

  public static WriteTarget pending(IcebergTable table) {
    return new WriteTarget(table, List.of(), dimensions -> {});
  }
}
