package com.benostreamdb.spark.write;

import com.benostreamdb.spark.config.TableSettings;
import com.benostreamdb.spark.iceberg.Commits;
import com.benostreamdb.spark.iceberg.IcebergTable;
import com.benostreamdb.spark.iceberg.RowFields;
import com.benostreamdb.spark.iceberg.WriterBatch;
import com.benostreamdb.spark.partition.PartitionKeys;
import com.benostreamdb.spark.partition.PartitionTransforms;
import com.benostreamdb.spark.types.SparkTypes;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.PartitionSpec;
import org.apache.spark.sql.connector.distributions.Distribution;
import org.apache.spark.sql.connector.distributions.Distributions;
import org.apache.spark.sql.connector.expressions.Expression;
import org.apache.spark.sql.connector.expressions.Expressions;
import org.apache.spark.sql.connector.expressions.SortDirection;
import org.apache.spark.sql.connector.expressions.SortOrder;
import org.apache.spark.sql.connector.write.RequiresDistributionAndOrdering;
import org.apache.spark.sql.connector.write.WriterCommitMessage;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The data files of one statement, from the order of their rows to their commit or removal. */
public abstract class NewFiles implements RequiresDistributionAndOrdering {
  private static final Logger LOG = LoggerFactory.getLogger(NewFiles.class);

  private final WriteTarget target;
  private final List<DimensionRule> rules;
  private final Expression[] clustering;
  private boolean commitStarted;

  protected NewFiles(WriteTarget target, boolean writesRows) {
    IcebergTable table = target.table();
    AuditWrites.refuse(table);
    this.target = target;
    this.rules = DimensionRule.of(table, target.indexes());
    this.clustering =
        writesRows
            ? PartitionTransforms.clustering(table.schema(), table.metadata().spec())
                .toArray(Expression[]::new)
            : new Expression[0];
  }

  @Override
  public Distribution requiredDistribution() {
    return clustering.length > 0
            && TableSettings.SHUFFLE_BY_PARTITION.from(target.table().properties())
        ? Distributions.clustered(clustering)
        : Distributions.unspecified();
  }

  /** Spark may then split a large partition among tasks. */
  @Override
  public boolean distributionStrictlyRequired() {
    return false;
  }

  /** Spark's sort spills, so a task has one file open however many partitions it writes. */
  @Override
  public SortOrder[] requiredOrdering() {
    return Arrays.stream(clustering)
        .map(key -> Expressions.sort(key, SortDirection.ASCENDING))
        .toArray(SortOrder[]::new);
  }

  protected TaskWriter.Factory writers(List<RowFields> hidden) {
    IcebergTable table = target.table();
    PartitionSpec spec = table.metadata().spec();
    return new TaskWriter.Factory(
        FileLayout.of(table, spec, hidden),
        SparkTypes.schemaOf(RowFields.after(table.schema(), hidden).asSchema()),
        new PartitionKeys(table.schema(), spec),
        rules);
  }

  protected void commitFiles(List<TaskFiles> tasks, Consumer<List<DataFile>> commit) {
    List<DataFile> files = filesOf(tasks);
    Map<String, Integer> dimensions = agreedDimensions(tasks);
    commitStarted = true;
    try {
      Commits.orDiscard(() -> commit.accept(files), () -> delete(files));
      target.afterCommit().accept(dimensions);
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

  private Map<String, Integer> agreedDimensions(List<TaskFiles> tasks) {
    Map<String, Integer> byIndex = new HashMap<>();
    for (int i = 0; i < rules.size(); i++) {
      DimensionRule rule = rules.get(i);
      int dimension = rule.dimension();
      for (TaskFiles task : tasks) {
        dimension = rule.admit(dimension, task.dimension(i));
      }
      if (dimension != DimensionRule.UNKNOWN) {
        byIndex.put(rule.index(), dimension);
      }
    }
    return byIndex;
  }
}
