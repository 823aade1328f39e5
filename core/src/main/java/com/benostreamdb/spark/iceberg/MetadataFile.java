package com.benostreamdb.spark.iceberg;

import com.benostreamdb.spark.api.Storage;
import com.benostreamdb.spark.config.TableSettings;
import com.benostreamdb.spark.storage.EngineFileIO;
import com.benostreamdb.spark.storage.Locations;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;

/** A table's metadata file, which any kind of Iceberg catalog may have written. */
public record MetadataFile(Storage storage, String path) {
  /** The content of a file that another Iceberg library has read. */
  public static TableMetadata parse(String path, String json) {
    return checked(TableMetadataParser.fromJson(path, json));
  }

  private static TableMetadata checked(TableMetadata metadata) {
    CheckedOperations.checkFormat(metadata.location(), metadata);
    return metadata;
  }

  public String tableLocation() {
    String suffix = "/metadata/" + Locations.lastName(path);
    if (!path.endsWith(suffix)
        || !suffix.contains(".metadata.json")
        || storage.status(path).isEmpty()) {
      throw new IllegalArgumentException(
          path
              + " is no metadata file. Give the newest .metadata.json in the table's metadata"
              + " folder");
    }
    return path.substring(0, path.length() - suffix.length());
  }

  /**
   * The table that the file describes. One of another kind of catalog gets its first version here.
   */
  public IcebergTable open() {
    String location = tableLocation();
    TableMetadata metadata = checked(TableMetadataParser.read(new EngineFileIO(storage), path));
    TableSettings.validateForLog(metadata.properties());
    // Such catalogs number their files, with five digits or more.
    long number = numberOf(Locations.lastName(path));
    if (number >= 0
        && storage.list(location + "/metadata").stream()
            .anyMatch(name -> numberOf(name) > number)) {
      throw notLatest();
    }
    new LogHome(storage, location).startFrom(metadata);
    return IcebergTable.load(storage, location)
        .filter(
            table ->
                TableMetadataParser.toJson(table.metadata())
                    .equals(TableMetadataParser.toJson(metadata)))
        .orElseThrow(this::notLatest);
  }

  private static long numberOf(String name) {
    return name.matches("\\d{5,18}-.*\\.metadata\\.json.*")
        ? Long.parseLong(name.substring(0, name.indexOf('-')))
        : -1;
  }

  private IllegalArgumentException notLatest() {
    return new IllegalArgumentException(
        path
            + " is not the latest version of its table. Register the highest vN.metadata.json in"
            + " that folder, or else the highest numbered file, and roll back if need be");
  }
}
