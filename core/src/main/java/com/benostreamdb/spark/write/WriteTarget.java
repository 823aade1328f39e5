package com.benostreamdb.spark.write;

import com.benostreamdb.spark.iceberg.IcebergTable;
import com.benostreamdb.spark.index.Index;
import com.benostreamdb.spark.index.Indexes;
import java.util.List;
import org.apache.iceberg.Table;

/** What a write commits to: a table, or the transaction that creates or replaces one. */
public record WriteTarget(
    IcebergTable table, Table changes, List<Index> indexes, Runnable afterCommit) {
  public static WriteTarget existing(IcebergTable table) {
    Indexes indexes = new Indexes(table);
    return new WriteTarget(table, table.forUpdate(), indexes.usable(), indexes::refreshAfterWrite);
  }
}
