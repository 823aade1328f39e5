package com.benostreamdb.spark.write;

import org.apache.iceberg.Table;

/** What a write commits to: a table, or the transaction that creates or replaces one. */
public record WriteTarget(IcebergTable table, Table changes, List<Index> indexes, Runnable afterCommit) {
  public static WriteTarget existing(IcebergTable table) {
    Indexes indexes = new Indexes(table);
    return new WriteTarget(table, table.forUpdate(), indexes.usable(), indexes::refreshAfterWrite);
  }
}
