package com.benostreamdb.spark.write;

import com.benostreamdb.spark.api.Column;
import com.benostreamdb.spark.config.TableSettings;
import com.benostreamdb.spark.iceberg.DataFileBuilder;
import com.benostreamdb.spark.iceberg.IcebergTable;
import com.benostreamdb.spark.types.EngineTypes;
import com.benostreamdb.spark.types.SparkTypes;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.OverwriteFiles;
import org.apache.iceberg.SnapshotUpdate;
import org.apache.iceberg.exceptions.CleanableFailure;
import org.apache.spark.sql.connector.write.BatchWrite;
import org.apache.spark.sql.connector.write.DataWriterFactory;
import org.apache.spark.sql.connector.write.PhysicalWriteInfo;
import org.apache.spark.sql.connector.write.Write;
import org.apache.spark.sql.connector.write.WriterCommitMessage;

/** Commits the files of a write's tasks as one snapshot. */
final class TableWrite implements Write, BatchWrite {
  private final WriteTarget target;
  private final boolean overwrite;
  private final List<DimensionRule> rules;
  private boolean mayBeCommitted;

  TableWrite(WriteTarget target, boolean overwrite) {
    this.target = target;
    this.overwrite = overwrite;
    this.rules = DimensionRule.of(target.table(), target.indexes());
  }

  @Override
  public String description() {
    return overwrite ? "BenoStream overwrite" : "BenoStream append";
  }

  @Override
  public BatchWrite toBatch() {
    return this;
  }

  @Override
  public DataWriterFactory createBatchWriterFactory(PhysicalWriteInfo info) {
    IcebergTable table = target.table();
    List<Column> columns = table.schema().columns().stream().map(EngineTypes::column).toList();
    return new TaskWriter.Factory(
        table.location() + "/data",
        SparkTypes.schemaOf(table.schema()),
        TableSettings.parquet(columns, table.properties()),
        TableSettings.TARGET_FILE_SIZE.from(table.properties()),
        DataFileBuilder.of(table),
        rules);
  }

  /** Each attempt writes its own files, and only one attempt's message is committed. */
  @Override
  public boolean useCommitCoordinator() {
    return false;
  }

  @Override
  public void commit(WriterCommitMessage[] messages) {
    List<DataFile> files = TaskFiles.in(messages);
    if (files.isEmpty() && !overwrite) {
      return;
    }
    Map<String, Integer> dimensions = agreedDimensions(messages);
    SnapshotUpdate<?> update = overwrite ? overwriting(files) : appending(files);
    mayBeCommitted = true;
    try {
      update.commit();
    } catch (RuntimeException e) {
      mayBeCommitted = !(e instanceof CleanableFailure);
      throw e;
    }
    target.afterCommit().accept(dimensions);
  }

  @Override
  public void abort(WriterCommitMessage[] messages) {
    if (!mayBeCommitted) {
      TaskFiles.in(messages).forEach(file -> target.table().storage().delete(file.location()));
    }
  }

  private Map<String, Integer> agreedDimensions(WriterCommitMessage[] messages) {
    Map<String, Integer> byIndex = new HashMap<>();
    for (int i = 0; i < rules.size(); i++) {
      DimensionRule rule = rules.get(i);
      int dimension = TaskFiles.dimensions(messages, i).reduce(rule.dimension(), rule::admit);
      if (dimension != DimensionRule.UNKNOWN) {
        byIndex.put(rule.index(), dimension);
      }
    }
    return byIndex;
  }

  private AppendFiles appending(List<DataFile> files) {
    AppendFiles append = target.changes().newAppend();
    files.forEach(append::appendFile);
    return append;
  }

  private OverwriteFiles overwriting(List<DataFile> files) {
    OverwriteFiles replacement =
        target
            .changes()
            .newOverwrite()
            .overwriteByRowFilter(org.apache.iceberg.expressions.Expressions.alwaysTrue());
    files.forEach(replacement::addFile);
    return replacement;
  }
}
