package com.benostreamdb.spark.read.operator;

import static java.util.Objects.requireNonNull;

import com.benostreamdb.spark.api.BatchReader;
import com.benostreamdb.spark.api.Column;
import com.benostreamdb.spark.api.ScanMetrics;
import com.benostreamdb.spark.read.scan.EngineRows;
import com.benostreamdb.spark.read.scan.ScanCounters;
import java.io.Serializable;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.spark.SparkContext;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.connector.metric.CustomMetric;
import org.apache.spark.sql.connector.metric.CustomTaskMetric;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.apache.spark.sql.execution.metric.SQLMetrics;

/**
 * A step's figures in Spark's UI, which are those of a scan.
 *
 * @param ofFiles what planning has found, if the step reads a table itself
 */
public record SearchCounters(Map<String, SQLMetric> byName, Map<String, Long> ofFiles)
    implements Consumer<ScanMetrics>, Serializable {
  static SearchCounters create(SparkContext context, Map<String, Long> ofFiles) {
    Map<String, SQLMetric> byName = new HashMap<>();
    for (CustomMetric metric :
        ofFiles.isEmpty() ? ScanCounters.ofTasks() : List.of(ScanCounters.declared())) {
      byName.put(metric.name(), SQLMetrics.createMetric(context, metric.description()));
    }
    return new SearchCounters(byName, ofFiles);
  }

  /** For rows that Spark has read, where the engine does not count them. */
  public void addRows(long rows, long vectors) {
    requireNonNull(byName.get(new ScanCounters.RowsRead().name())).add(rows);
    requireNonNull(byName.get(new ScanCounters.VectorsScanned().name())).add(vectors);
  }

  @Override
  public void accept(ScanMetrics metrics) {
    for (CustomTaskMetric metric : ScanCounters.ofTask(metrics)) {
      requireNonNull(byName.get(metric.name())).add(metric.value());
    }
  }

  /** The reader's rows, each valid until the next. */
  public Iterator<InternalRow> rowsOf(BatchReader reader, List<Column> columns) {
    // Spark's call for a driver's figures does not link on both Scala versions.
    if (TaskContext.getPartitionId() == 0) {
      ofFiles.forEach((name, value) -> requireNonNull(byName.get(name)).set(value));
    }
    return new EngineRows(reader, columns, this);
  }
}
