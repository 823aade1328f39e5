package com.benostreamdb.spark.iceberg;

import com.benostreamdb.spark.storage.EngineFileIO;
import com.benostreamdb.spark.storage.Locations;
import com.benostreamdb.spark.api.Storage;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import com.benostreamdb.spark.config.TableSettings;
/** A table's metadata file, which any kind of Iceberg catalog may have written. */
public record MetadataFile(Storage storage, String path) {
  public String tableLocation() {
    String suffix = "/metadata/" + Locations.lastName(path);
    if (!path.endsWith(suffix) || !suffix.contains(".metadata.json") || storage.status(path).isEmpty()) {
      throw new IllegalArgumentException(path + " is no metadata file. Give the newest .metadata.json in the table's metadata folder");
    }
    return path.substring(0, path.length() - suffix.length());
  }

  /** The table that the file describes. One of another kind of catalog gets its first version here. */
  public IcebergTable open() {
    String location = tableLocation();
    TableMetadata metadata = TableMetadataParser.read(new EngineFileIO(storage), path);
    TableSettings.validate(metadata.properties());
    new LogTableOperations(storage, location, null, base -> {}).startFrom(metadata);
    return IcebergTable.load(storage, location)
        .filter(table -> TableMetadataParser.toJson(table.metadata()).equals(TableMetadataParser.toJson(metadata)))
        .orElseThrow(() -> new IllegalArgumentException(path + " is not the latest version of the table at " + location + ". Register the highest vN.metadata.json there, and roll it back if need be"));
  }
}
