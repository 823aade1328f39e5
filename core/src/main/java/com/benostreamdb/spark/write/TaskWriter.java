package com.benostreamdb.spark.write;

import com.benostreamdb.spark.api.FileWriter;
import com.benostreamdb.spark.api.WriteRequest;
import com.benostreamdb.spark.iceberg.DataFileBuilder;
import com.benostreamdb.spark.jni.NativeEngine;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.UUID;
import org.apache.iceberg.DataFile;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.connector.write.DataWriter;
import org.apache.spark.sql.connector.write.DataWriterFactory;
import org.apache.spark.sql.connector.write.WriterCommitMessage;
import org.apache.spark.sql.execution.arrow.ArrowWriter;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** Writes one task's rows, in Arrow batches, to Parquet files of about the target size. */
final class TaskWriter implements DataWriter<InternalRow> {
  private static final int BATCH_ROWS = 8192;
  private static final long BATCH_BYTES = 4 << 20;

  record Factory(
      String folder,
      StructType schema,
      WriteRequest parquet,
      long targetFileBytes,
      DataFileBuilder entries,
      List<DimensionRule> rules)
      implements DataWriterFactory {
    @Override
    public DataWriter<InternalRow> createWriter(int partition, long taskAttempt) {
      return new TaskWriter(
          this, String.format(Locale.ROOT, "%s/%05d-%s", folder, partition, UUID.randomUUID()));
    }
  }

  private record OpenFile(String path, FileWriter writer, ArrowWriter rows) {}

  private final Factory settings;
  private final String pathStart;
  private final UnsafeProjection toUnsafe;
  private final int[] dimensions;
  private final List<DataFile> finished = new ArrayList<>();
  private @Nullable OpenFile open;
  private int batchRows;
  private long batchBytes;

  private TaskWriter(Factory settings, String pathStart) {
    this.settings = settings;
    this.pathStart = pathStart;
    this.dimensions = settings.rules().stream().mapToInt(DimensionRule::dimension).toArray();
    this.toUnsafe = UnsafeProjection.create(settings.schema());
  }

  @Override
  public void write(InternalRow row) {
    // The unsafe form tells a row's size, which bounds the batch.
    UnsafeRow sized = row instanceof UnsafeRow unsafe ? unsafe : toUnsafe.apply(row);
    for (int i = 0; i < dimensions.length; i++) {
      DimensionRule rule = settings.rules().get(i);
      dimensions[i] = rule.admit(dimensions[i], rule.lengthIn(sized));
    }
    OpenFile file = open == null ? openFile() : open;
    file.rows().write(sized);
    batchBytes += sized.getSizeInBytes();
    if ((++batchRows == BATCH_ROWS || batchBytes >= BATCH_BYTES)
        && flush(file) >= settings.targetFileBytes()) {
      finish(file);
    }
  }

  @Override
  public WriterCommitMessage commit() {
    OpenFile file = open;
    if (file != null) {
      if (batchRows > 0) {
        flush(file);
      }
      finish(file);
    }
    return new TaskFiles(finished, dimensions);
  }

  @Override
  public void abort() {
    close();
    finished.forEach(file -> NativeEngine.get().storage().delete(file.location()));
  }

  @Override
  public void close() {
    if (open != null) {
      open.writer().close();
      open = null;
    }
  }

  private OpenFile openFile() {
    String path = String.format(Locale.ROOT, "%s-%05d.parquet", pathStart, finished.size());
    FileWriter writer = NativeEngine.get().createFile(path, settings.parquet());
    try {
      open = new OpenFile(path, writer, ArrowWriter.create(writer.batch()));
      return open;
    } finally {
      if (open == null) {
        writer.close();
      }
    }
  }

  private long flush(OpenFile file) {
    file.rows().finish();
    long fileBytes = file.writer().write();
    file.rows().reset();
    batchRows = 0;
    batchBytes = 0;
    return fileBytes;
  }

  private void finish(OpenFile file) {
    finished.add(settings.entries().build(file.path(), file.writer().finish()));
    close();
  }
}
