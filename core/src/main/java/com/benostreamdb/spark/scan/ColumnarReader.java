package com.benostreamdb.spark.scan;

import com.benostreamdb.spark.api.BatchReader;
import com.benostreamdb.spark.api.ScanMetrics;
import java.util.List;
import java.util.function.Function;
import org.apache.arrow.vector.ValueVector;
import org.apache.spark.sql.connector.metric.CustomTaskMetric;
import org.apache.spark.sql.connector.read.PartitionReader;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Hands the engine's batches to Spark without copying. Spark closes it when the task ends. */
final class ColumnarReader implements PartitionReader<ColumnarBatch> {
  private static final Logger LOG = LoggerFactory.getLogger(ColumnarReader.class);

  private final BatchReader reader;
  private final Function<ValueVector, ColumnVector> wrap;
  private @Nullable ColumnarBatch batch;
  private ScanMetrics metrics = new ScanMetrics(0, 0, 0, 0, 0, 0, List.of());

  ColumnarReader(BatchReader reader, Function<ValueVector, ColumnVector> wrap) {
    this.reader = reader;
    this.wrap = wrap;
  }

  @Override
  public boolean next() {
    boolean found = reader.next();
    ScanMetrics latest = reader.metrics();
    latest.warnings().stream()
        .skip(metrics.warnings().size())
        .forEach(warning -> LOG.warn("{}", warning));
    metrics = latest;
    return found;
  }

  @Override
  public ColumnarBatch get() {
    if (batch == null) {
      batch = new ColumnarBatch(reader.vectors().stream().map(wrap).toArray(ColumnVector[]::new));
    }
    batch.setNumRows(reader.rowCount());
    return batch;
  }

  @Override
  public CustomTaskMetric[] currentMetricsValues() {
    return ScanCounters.ofTask(metrics);
  }

  @Override
  public void close() {
    reader.close();
  }
}
