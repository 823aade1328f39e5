package com.benostreamdb.spark.maintenance;

import static java.util.stream.Collectors.toSet;

import com.benostreamdb.spark.iceberg.IcebergTable;
import com.benostreamdb.spark.storage.EngineFileIO;
import com.benostreamdb.spark.storage.Locations;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.ManifestContent;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.ManifestReader;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.io.FileIO;

/** The files that a table's snapshots need. */
public final class ReachableFiles {
  public enum Kind {
    DATA,
    POSITION_DELETES,
    EQUALITY_DELETES,
    MANIFEST,
    MANIFEST_LIST,
    STATISTICS
  }

  private final Map<String, Kind> byPath = new HashMap<>();
  private final Set<String> names;

  ReachableFiles(IcebergTable table) {
    TableMetadata metadata = table.metadata();
    FileIO io = new EngineFileIO(table.storage());
    Map<Integer, PartitionSpec> specs = table.specs();
    for (Snapshot snapshot : metadata.snapshots()) {
      if (snapshot.manifestListLocation() != null) {
        byPath.put(snapshot.manifestListLocation(), Kind.MANIFEST_LIST);
      }
      for (ManifestFile manifest : snapshot.allManifests(io)) {
        if (byPath.put(manifest.path(), Kind.MANIFEST) == null) {
          addEntries(
              manifest.content() == ManifestContent.DATA
                  ? ManifestFiles.read(manifest, io, specs)
                  : ManifestFiles.readDeleteManifest(manifest, io, specs));
        }
      }
    }
    metadata.statisticsFiles().forEach(file -> byPath.put(file.path(), Kind.STATISTICS));
    metadata.partitionStatisticsFiles().forEach(file -> byPath.put(file.path(), Kind.STATISTICS));
    names = byPath.keySet().stream().map(Locations::lastName).collect(toSet());
  }

  Map<String, Kind> byPath() {
    return byPath;
  }

  /** Goes by the file's name, since a writer may have reached its folder by another path. */
  boolean mayInclude(String path) {
    return names.contains(Locations.lastName(path));
  }

  private void addEntries(ManifestReader<?> manifest) {
    try (manifest) {
      for (ContentFile<?> file : manifest) {
        byPath.put(file.location(), Kind.valueOf(file.content().name()));
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
