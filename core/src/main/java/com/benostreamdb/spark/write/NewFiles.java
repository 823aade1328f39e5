package com.benostreamdb.spark.write;

import com.benostreamdb.spark.common.config.Setting;
import com.benostreamdb.spark.common.partition.PartitionKeys;
import com.benostreamdb.spark.common.types.SparkTypes;
import com.benostreamdb.spark.index.Index;
import com.benostreamdb.spark.source.RowFields;
import com.benostreamdb.spark.source.iceberg.IcebergSnapshot;
import com.benostreamdb.spark.storage.Commits;
import com.benostreamdb.spark.storage.parquet.TaskFiles;
import com.benostreamdb.spark.storage.parquet.TaskWriter;
import com.benostreamdb.spark.storage.parquet.WriteCheck;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.TableProperties;
import org.apache.spark.sql.connector.distributions.Distribution;
import org.apache.spark.sql.connector.distributions.UnspecifiedDistribution;
import org.apache.spark.sql.connector.expressions.SortOrder;
import org.apache.spark.sql.connector.write.RequiresDistributionAndOrdering;
import org.apache.spark.sql.connector.write.RowLevelOperation.Command;
import org.apache.spark.sql.connector.write.WriterCommitMessage;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The data files of one statement, from the order of their rows to their commit or removal. */
public abstract class NewFiles implements RequiresDistributionAndOrdering {
  private static final Logger LOG = LoggerFactory.getLogger(NewFiles.class);

  private final WriteTarget target;

  /** By the id of their index. */
  private final Map<String, WriteCheck> checks = new LinkedHashMap<>();

  private final RowOrder order;
  private boolean commitStarted;

  protected NewFiles(WriteTarget target, Optional<Command> command) {
    IcebergSnapshot table = target.table();
    target.writer().checkBranch();
    this.target = target;
    for (Index index : target.indexes()) {
      if (!index.columns(table.schema()).isEmpty()) {
        index.kind().checkWrites(index, table).ifPresent(check -> checks.put(index.id(), check));
      }
    }
    this.order = RowOrder.of(target.writer(), command);
  }

  @Override
  public Distribution requiredDistribution() {
    return order.distribution();
  }

  /** Spark refuses a size where it does not shuffle. */
  @Override
  public long advisoryPartitionSizeInBytes() {
    return order.distribution() instanceof UnspecifiedDistribution
        ? 0
        : Setting.bytes(TableProperties.SPARK_WRITE_ADVISORY_PARTITION_SIZE_BYTES)
            .from(target.writer().properties());
  }

  /** Spark may then split a large partition among tasks. */
  @Override
  public boolean distributionStrictlyRequired() {
    return false;
  }

  /** Spark's sort spills, so a task has one file open however many partitions it writes. */
  @Override
  public SortOrder[] requiredOrdering() {
    return order.ordering();
  }

  protected TaskWriter.Factory writers(List<RowFields> hidden) {
    IcebergSnapshot table = target.table();
    PartitionSpec spec = table.metadata().spec();
    return new TaskWriter.Factory(
        target.writer().fileLayout(spec, table.metadata().sortOrder(), hidden),
        SparkTypes.schemaOf(RowFields.after(table.schema(), hidden).asSchema()),
        new PartitionKeys(table.schema(), spec),
        List.copyOf(checks.values()));
  }

  protected void commitFiles(List<TaskFiles> tasks, Consumer<List<DataFile>> commit) {
    List<DataFile> files = filesOf(tasks);
    Map<String, Map<String, String>> trained = mergeChecks(tasks);
    commitStarted = true;
    try {
      Commits.orDiscard(() -> commit.accept(files), () -> delete(files));
      target.afterCommit().accept(files.stream().mapToLong(DataFile::recordCount).sum(), trained);
    } catch (WriterBatch.AlreadyCommittedException repeated) {
      LOG.warn("{}", repeated.getMessage());
    }
  }

  protected void abortFiles(List<TaskFiles> tasks) {
    if (!commitStarted) {
      delete(filesOf(tasks));
    }
  }

  /** A task that failed has no message. */
  protected static <T> List<T> messagesOf(WriterCommitMessage[] messages, Class<T> type) {
    return Arrays.stream(messages).filter(Objects::nonNull).map(type::cast).toList();
  }

  private static List<DataFile> filesOf(List<TaskFiles> tasks) {
    return tasks.stream().flatMap(task -> task.files().stream()).toList();
  }

  private void delete(List<DataFile> files) {
    files.forEach(file -> target.table().storage().delete(file.location()));
  }

  private Map<String, Map<String, String>> mergeChecks(List<TaskFiles> tasks) {
    for (TaskFiles task : tasks) {
      Iterator<Map<String, String>> states = task.trainedStates().iterator();
      checks.values().forEach(check -> check.merge(states.next()));
    }
    Map<String, Map<String, String>> byIndex = new HashMap<>();
    checks.forEach((index, check) -> byIndex.put(index, check.trainedState()));
    return byIndex;
  }
}
