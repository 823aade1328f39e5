package com.benostreamdb.spark.retrieval;

import com.benostreamdb.spark.api.BatchReader;
import com.benostreamdb.spark.api.Column;
import com.benostreamdb.spark.scan.EngineRows;
import java.io.Serializable;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import org.apache.spark.SparkContext;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.apache.spark.sql.execution.metric.SQLMetrics;

/** A step's figures in Spark's UI, under the names that a scan gives them. */
public record SearchCounters(
    SQLMetric bytesRead, SQLMetric rowsRead, SQLMetric segmentsSearched, SQLMetric vectorsScanned)
    implements Serializable {
  static SearchCounters create(SparkContext context) {
    return new SearchCounters(
        SQLMetrics.createMetric(context, "bytes read"),
        SQLMetrics.createMetric(context, "rows read"),
        SQLMetrics.createMetric(context, "index segments searched"),
        SQLMetrics.createMetric(context, "vectors compared exactly"));
  }

  Map<String, SQLMetric> byName() {
    return Map.of(
        "bytesRead",
        bytesRead,
        "rowsRead",
        rowsRead,
        "segmentsSearched",
        segmentsSearched,
        "vectorsScanned",
        vectorsScanned);
  }

  /** The reader's rows, each valid until the next. */
  public Iterator<InternalRow> rowsOf(BatchReader reader, List<Column> columns) {
    return new EngineRows(
        reader,
        columns,
        metrics -> {
          bytesRead.add(metrics.bytesRead());
          rowsRead.add(metrics.rowsRead());
          segmentsSearched.add(metrics.segmentsSearched());
          vectorsScanned.add(metrics.vectorsScanned());
        });
  }
}
