package com.benostreamdb.spark.write;

import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.apache.iceberg.DataFile;
import org.apache.spark.sql.connector.write.WriterCommitMessage;

/** The files of one task. Not a record, since Kryo may have to serialize it. */
final class TaskFiles implements WriterCommitMessage {
  private static final long serialVersionUID = 1;

  private final DataFile[] files;

  TaskFiles(List<DataFile> files) {
    this.files = files.toArray(DataFile[]::new);
  }

  /** A task that failed has no message. */
  static List<DataFile> in(WriterCommitMessage[] messages) {
    return Arrays.stream(messages)
        .filter(Objects::nonNull)
        .flatMap(message -> Arrays.stream(((TaskFiles) message).files))
        .toList();
  }
}
