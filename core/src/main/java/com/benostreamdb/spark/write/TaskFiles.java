package com.benostreamdb.spark.write;

import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.DataFile;
import org.apache.spark.sql.connector.write.WriterCommitMessage;

/** What one task wrote. Not a record, since Kryo may have to serialize it. */
final class TaskFiles implements WriterCommitMessage {
  private static final long serialVersionUID = 1;

  private final DataFile[] files;
  private final int[] dimensions;

  /** {@code dimensions} has what the task saw for each {@link DimensionRule}. */
  TaskFiles(List<DataFile> files, int[] dimensions) {
    this.files = files.toArray(DataFile[]::new);
    this.dimensions = dimensions;
  }

  static List<DataFile> in(WriterCommitMessage[] messages) {
    return ofTasks(messages).flatMap(task -> Arrays.stream(task.files)).toList();
  }

  static IntStream dimensions(WriterCommitMessage[] messages, int rule) {
    return ofTasks(messages).mapToInt(task -> task.dimensions[rule]);
  }

  /** A task that failed has no message. */
  private static Stream<TaskFiles> ofTasks(WriterCommitMessage[] messages) {
    return Arrays.stream(messages).filter(Objects::nonNull).map(TaskFiles.class::cast);
  }
}
