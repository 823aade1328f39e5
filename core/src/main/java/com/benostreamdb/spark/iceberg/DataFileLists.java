package com.benostreamdb.spark.iceberg;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.io.CloseableIterable;

/** The data files of snapshots, cached because reading manifests costs more than a search. */
final class DataFileLists {
  /** Bounded by column statistics, of which a file has one set for each column. */
  private static final Cache<String, List<DataFile>> BY_MANIFEST_LIST =
      Caffeine.newBuilder()
          .maximumWeight(2_000_000)
          .<String, List<DataFile>>weigher(
              (list, files) ->
                  100
                      + files.stream()
                          .mapToInt(
                              file ->
                                  4 + (file.columnSizes() == null ? 0 : file.columnSizes().size()))
                          .sum())
          .softValues()
          .executor(Runnable::run)
          .build();

  private DataFileLists() {}

  static List<DataFile> of(IcebergTable table) {
    Snapshot snapshot = table.metadata().currentSnapshot();
    if (snapshot == null) {
      return List.of();
    }
    return BY_MANIFEST_LIST.get(table.uuid() + "/" + snapshot.snapshotId(), key -> read(table));
  }

  private static List<DataFile> read(IcebergTable table) {
    List<DataFile> files = new ArrayList<>();
    try (CloseableIterable<FileScanTask> tasks =
        table.forUpdate().newScan().includeColumnStats().planFiles()) {
      for (FileScanTask task : tasks) {
        if (!task.deletes().isEmpty() || task.file().format() != FileFormat.PARQUET) {
          throw new UnsupportedOperationException(
              "The table at "
                  + table.location()
                  + " has "
                  + (task.deletes().isEmpty() ? task.file().format() : "delete")
                  + " files, which BenoStream cannot read. Rewrite its data files as Parquet with"
                  + " Iceberg's rewrite_data_files");
        }
        if (task.file().recordCount() > 0) {
          files.add(task.file());
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    // Manifests are read in parallel, so their order varies.
    files.sort(
        Comparator.comparing(
                DataFile::dataSequenceNumber, Comparator.nullsFirst(Comparator.naturalOrder()))
            .thenComparing(DataFile::location));
    return List.copyOf(files);
  }
}
