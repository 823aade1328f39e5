package com.benostreamdb.spark.scan;

import static java.util.Objects.requireNonNull;

import com.benostreamdb.spark.api.Column;
import com.benostreamdb.spark.api.Ranking;
import com.benostreamdb.spark.api.SegmentSearch;
import com.benostreamdb.spark.api.Top;
import com.benostreamdb.spark.config.SessionSettings;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.connector.metric.CustomTaskMetric;

/** A scan through an index that is so small that starting a task would take longer. */
public record DriverRead(TableScan scan, BatchReaderFactory readers) {
  private static final long MOST_BYTES = 4 << 20;
  private static final long MOST_ROWS = 20_000;

  public static Optional<DriverRead> of(TableScan scan) {
    if (!scan.usesIndex() || !SessionSettings.DRIVER_ANSWERS.current()) {
      return Optional.empty();
    }
    List<ScanPartition> tasks = scan.plan().partitions();
    // The driver copies a searched segment, and reads only blocks of one that it looks keys up in.
    long copied =
        tasks.stream()
            .flatMap(task -> task.segments().stream())
            .mapToLong(SegmentSearch::sizeBytes)
            .sum();
    ScanSize size = scan.estimateStatistics();
    boolean isSmall =
        tasks.size() <= 1
            && copied <= SessionSettings.DRIVER_INDEX_SIZE.current()
            && (copied > 0 || scan.plan().candidateRows() <= MOST_ROWS)
            && size.rows() <= MOST_ROWS
            && size.bytes() <= MOST_BYTES;
    return isSmall
        ? Optional.of(new DriverRead(scan, scan.createReaderFactory()))
        : Optional.empty();
  }

  public Optional<Ranking.Dense> nearest() {
    return readers.ranking() instanceof Ranking.Dense dense ? Optional.of(dense) : Optional.empty();
  }

  /** The same search without one of its columns, and with the negated distance as its last. */
  public DriverRead scoredWithout(int column) {
    List<Column> columns = new ArrayList<>(readers.columns());
    columns.remove(column);
    Top top = requireNonNull(readers.top());
    return new DriverRead(
        scan,
        new BatchReaderFactory(
            columns,
            null,
            readers.ranking(),
            new Top(top.k(), top.keepTies(), top.sorted(), /* scored= */ true)));
  }

  /** Shows each row, which is valid until the next, and returns the figures that a job would. */
  public Map<String, Long> forEachRow(Consumer<InternalRow> visit) {
    Map<String, Long> figures = new HashMap<>();
    Consumer<CustomTaskMetric[]> add =
        metrics ->
            Stream.of(metrics)
                .forEach(metric -> figures.merge(metric.name(), metric.value(), Long::sum));
    add.accept(scan.reportDriverMetrics());
    for (ScanPartition task : scan.plan().partitions()) {
      try (RowReader rows = readers.createRowReader(task)) {
        while (rows.next()) {
          visit.accept(rows.get());
          figures.merge("numOutputRows", 1L, Long::sum);
        }
        add.accept(rows.currentMetricsValues());
      }
    }
    return figures;
  }
}
