package com.benostreamdb.spark.write;

import java.util.ArrayList;
import java.util.List;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.util.SerializationUtil;
import org.apache.spark.sql.connector.write.WriterCommitMessage;

/**
 * What one task wrote. Kryo may have to serialize it, so it is no record, and holds Iceberg's
 * objects as bytes.
 */
public final class TaskFiles implements WriterCommitMessage {
  private static final long serialVersionUID = 1;

  private final byte[] files;
  private final int[] dimensions;

  /** {@code dimensions} has what the task saw for each {@link DimensionRule}. */
  TaskFiles(List<DataFile> files, int[] dimensions) {
    this.files = SerializationUtil.serializeToBytes(new ArrayList<>(files));
    this.dimensions = dimensions;
  }

  public List<DataFile> files() {
    return SerializationUtil.deserializeFromBytes(files);
  }

  int dimension(int rule) {
    return dimensions[rule];
  }
}
