package com.benostreamdb.spark.write;

import com.benostreamdb.spark.config.TableSettings;
import com.benostreamdb.spark.iceberg.IcebergTable;
import com.benostreamdb.spark.index.Index;
import com.benostreamdb.spark.index.Indexes;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.iceberg.Table;

/**
 * What a write commits to: a table, or the transaction that creates or replaces one.
 *
 * @param afterCommit gets the dimension that was written for each index, by its name
 */
public record WriteTarget(
    IcebergTable table,
    Table changes,
    List<Index> indexes,
    Consumer<Map<String, Integer>> afterCommit) {
  public static WriteTarget existing(IcebergTable table) {
    TableSettings.validate(table.properties());
    Indexes indexes = new Indexes(table);
    return new WriteTarget(table, table.forUpdate(), indexes.usable(), indexes::refreshAfterWrite);
  }
}
