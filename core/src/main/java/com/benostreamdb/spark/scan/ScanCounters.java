package com.benostreamdb.spark.scan;

import com.benostreamdb.spark.api.ScanMetrics;
import com.benostreamdb.spark.iceberg.LiveFile;
import java.util.List;
import java.util.function.ToLongFunction;
import org.apache.iceberg.DataFile;
import org.apache.spark.sql.connector.metric.CustomMetric;
import org.apache.spark.sql.connector.metric.CustomSumMetric;
import org.apache.spark.sql.connector.metric.CustomTaskMetric;

/**
 * A scan's figures in Spark's UI. Spark makes each from its class name, so each is a public class.
 */
public final class ScanCounters {
  private record Value(String name, long value) implements CustomTaskMetric {}

  private ScanCounters() {}

  public static CustomMetric[] declared() {
    return new CustomMetric[] {
      new FilesRead(),
      new FilesSkipped(),
      new RowsRead(),
      new RowsSkipped(),
      new BytesRead(),
      new BytesSkipped(),
      new RowGroupsSkipped(),
      new RowsSkippedByPages(),
      new RowsSkippedByIndexes(),
      new SegmentsSearched(),
      new VectorsScanned()
    };
  }

  static CustomTaskMetric[] ofDriver(List<LiveFile> all, List<LiveFile> read) {
    ToLongFunction<ToLongFunction<DataFile>> skipped =
        figure ->
            all.stream().map(LiveFile::data).mapToLong(figure).sum()
                - read.stream().map(LiveFile::data).mapToLong(figure).sum();
    return new CustomTaskMetric[] {
      new FilesRead().at(read.size()),
      new FilesSkipped().at(all.size() - read.size()),
      new RowsSkipped().at(skipped.applyAsLong(DataFile::recordCount)),
      new BytesSkipped().at(skipped.applyAsLong(DataFile::fileSizeInBytes))
    };
  }

  static CustomTaskMetric[] ofTask(ScanMetrics metrics) {
    return new CustomTaskMetric[] {
      new RowsRead().at(metrics.rowsRead()),
      new BytesRead().at(metrics.bytesRead()),
      new RowGroupsSkipped().at(metrics.rowGroupsSkipped()),
      new RowsSkippedByPages().at(metrics.rowsSkippedByPages()),
      new RowsSkippedByIndexes().at(metrics.rowsSkippedByIndexes()),
      new SegmentsSearched().at(metrics.segmentsSearched()),
      new VectorsScanned().at(metrics.vectorsScanned())
    };
  }

  private abstract static class Counter extends CustomSumMetric {
    private final String name;
    private final String description;

    Counter(String name, String description) {
      this.name = name;
      this.description = description;
    }

    @Override
    public String name() {
      return name;
    }

    @Override
    public String description() {
      return description;
    }

    CustomTaskMetric at(long value) {
      return new Value(name, value);
    }
  }

  public static final class FilesRead extends Counter {
    public FilesRead() {
      super("filesRead", "files read");
    }
  }

  public static final class RowsRead extends Counter {
    public RowsRead() {
      super("rowsRead", "rows read");
    }
  }

  public static final class RowsSkipped extends Counter {
    public RowsSkipped() {
      super("rowsSkipped", "rows in skipped files");
    }
  }

  public static final class BytesSkipped extends Counter {
    public BytesSkipped() {
      super("bytesSkipped", "bytes in skipped files");
    }
  }

  public static final class FilesSkipped extends Counter {
    public FilesSkipped() {
      super("filesSkipped", "files skipped");
    }
  }

  public static final class BytesRead extends Counter {
    public BytesRead() {
      super("bytesRead", "bytes read");
    }
  }

  public static final class RowGroupsSkipped extends Counter {
    public RowGroupsSkipped() {
      super("rowGroupsSkipped", "row groups skipped");
    }
  }

  public static final class RowsSkippedByPages extends Counter {
    public RowsSkippedByPages() {
      super("rowsSkippedByPages", "rows skipped by page statistics");
    }
  }

  public static final class RowsSkippedByIndexes extends Counter {
    public RowsSkippedByIndexes() {
      super("rowsSkippedByIndexes", "rows skipped by indexes");
    }
  }

  public static final class SegmentsSearched extends Counter {
    public SegmentsSearched() {
      super("segmentsSearched", "index segments searched");
    }
  }

  public static final class VectorsScanned extends Counter {
    public VectorsScanned() {
      super("vectorsScanned", "vectors compared exactly");
    }
  }
}
