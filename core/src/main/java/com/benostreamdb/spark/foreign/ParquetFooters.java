package com.benostreamdb.spark.foreign;

import com.benostreamdb.spark.task.NamedJob;
import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import java.io.IOException;
import java.io.Serializable;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.util.HadoopInputFile;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.util.SerializableConfiguration;

/**
 * What the footers of plain Parquet files say. Each is read once: the log or a cache knows it
 * after.
 */
final class ParquetFooters {
  /** More footers than this are read by a job. */
  private static final int FOOTERS_PER_TASK = 200;

  record FileVersion(String path, long size, String version) implements Serializable {}

  record Footer(long rows, ParquetLayout layout) implements Serializable {}

  private static final Cache<FileVersion, Footer> READ =
      Caffeine.newBuilder().maximumSize(100_000).softValues().executor(Runnable::run).build();

  private ParquetFooters() {}

  static Map<FileVersion, Footer> of(List<FileVersion> files, ForeignLog.State state) {
    Map<FileVersion, Footer> footers = new HashMap<>(READ.getAllPresent(files));
    for (FileVersion file : files) {
      ForeignLog.KnownFile known = state.files().get(file.path());
      if (known != null && known.version().equals(file.version())) {
        footers.put(file, new Footer(known.rows(), state.layouts().get(known.layout())));
      }
    }
    List<FileVersion> unknown = files.stream().filter(file -> !footers.containsKey(file)).toList();
    if (!unknown.isEmpty()) {
      SerializableConfiguration hadoop =
          new SerializableConfiguration(SparkSession.active().sessionState().newHadoopConf());
      List<Reading> tasks =
          IntStream.iterate(0, first -> first < unknown.size(), first -> first + FOOTERS_PER_TASK)
              .mapToObj(
                  first ->
                      new Reading(
                          unknown.stream().skip(first).limit(FOOTERS_PER_TASK).toList(), hadoop))
              .toList();
      for (Map<FileVersion, Footer> read :
          tasks.size() == 1
              ? List.of(tasks.get(0).run())
              : NamedJob.run("Read Parquet footers", tasks)) {
        footers.putAll(read);
        READ.putAll(read);
      }
    }
    return footers;
  }

  /** The state with these files in place of those that it had. */
  static ForeignLog.State keptIn(ForeignLog.State state, Map<FileVersion, Footer> footers) {
    List<ParquetLayout> layouts =
        footers.values().stream()
            .map(Footer::layout)
            .distinct()
            .sorted(Comparator.comparing(ParquetLayout::toString))
            .toList();
    Map<String, ForeignLog.KnownFile> files = new HashMap<>();
    footers.forEach(
        (file, footer) ->
            files.put(
                file.path(),
                new ForeignLog.KnownFile(
                    file.version(), footer.rows(), layouts.indexOf(footer.layout()))));
    return new ForeignLog.State(state.primaryKey(), state.fieldIds(), layouts, files);
  }

  private record Reading(List<FileVersion> files, SerializableConfiguration hadoop)
      implements NamedJob.Task<Map<FileVersion, Footer>> {
    @Override
    public Map<FileVersion, Footer> run() {
      Map<ParquetLayout, ParquetLayout> shared = new HashMap<>();
      Map<FileVersion, Footer> footers = new HashMap<>();
      for (FileVersion file : files) {
        try (ParquetFileReader reader =
            ParquetFileReader.open(
                HadoopInputFile.fromPath(
                    new org.apache.hadoop.fs.Path(file.path()), hadoop.value()),
                org.apache.parquet.HadoopReadOptions.builder(hadoop.value()).build())) {
          footers.put(
              file,
              new Footer(
                  reader.getRecordCount(),
                  shared.computeIfAbsent(ParquetLayout.of(reader.getFooter()), first -> first)));
        } catch (IOException | RuntimeException e) {
          throw new IllegalArgumentException(
              "Cannot read "
                  + file.path()
                  + " as Parquet: "
                  + e.getMessage()
                  + ". Repair the file, or move it out of the table",
              e);
        }
      }
      return footers;
    }
  }
}
