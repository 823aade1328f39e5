package com.benostreamdb.spark.iceberg;

import com.benostreamdb.spark.api.Storage;
import com.benostreamdb.spark.config.TableSettings;
import com.benostreamdb.spark.storage.EngineFileIO;
import com.benostreamdb.spark.storage.VersionedLog;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import org.apache.iceberg.LocationProviders;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.exceptions.AlreadyExistsException;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.ValidationException;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.LocationProvider;
import org.jspecify.annotations.Nullable;

/** Commits a table's metadata to its versioned log, in the layout of Iceberg's Hadoop catalog. */
final class LogTableOperations implements TableOperations {
  private final VersionedLog<TableMetadata> log;
  private final FileIO io;
  private final String location;
  private final Consumer<TableMetadata> baseCheck;
  private @Nullable TableMetadata current;

  /** {@code loaded} is null for a new table. {@code baseCheck} sees what each commit builds on. */
  LogTableOperations(
      Storage storage,
      String location,
      @Nullable TableMetadata loaded,
      Consumer<TableMetadata> baseCheck) {
    this.log = logAt(storage, location);
    this.io = new EngineFileIO(storage);
    this.location = location;
    this.current = loaded;
    this.baseCheck = baseCheck;
  }

  static VersionedLog<TableMetadata> logAt(Storage storage, String location) {
    return new VersionedLog<>(
        storage, location + "/metadata", ".metadata.json", TableMetadataParser::fromJson);
  }

  @Override
  public @Nullable TableMetadata current() {
    return current;
  }

  @Override
  public @Nullable TableMetadata refresh() {
    if (current != null) {
      current = latestOf(current).value();
    }
    return current;
  }

  @Override
  public void commit(@Nullable TableMetadata base, TableMetadata metadata) {
    TableSettings.validate(metadata.properties());
    if (base == null) {
      if (log.latest().isPresent() || !log.append(1, TableMetadataParser.toJson(metadata))) {
        throw new AlreadyExistsException("A table already exists at %s", location);
      }
    } else {
      VersionedLog.Version<TableMetadata> latest = latestOf(base);
      baseCheck.accept(latest.value());
      if (!latest.value().metadataFileLocation().equals(base.metadataFileLocation())
          || !log.append(latest.number() + 1, TableMetadataParser.toJson(metadata))) {
        throw new CommitFailedException(
            "Another writer changed the table at %s. Run the statement again", location);
      }
    }
    // Iceberg refreshes before it builds on this, which gives the metadata its file's name.
    current = metadata;
  }

  private VersionedLog.Version<TableMetadata> latestOf(TableMetadata known) {
    return log.latest()
        .filter(latest -> Objects.equals(latest.value().uuid(), known.uuid()))
        .orElseThrow(
            () ->
                new ValidationException(
                    "The table at %s was dropped after it was loaded. Load it again", location));
  }

  @Override
  public FileIO io() {
    return io;
  }

  @Override
  public String metadataFileLocation(String fileName) {
    return location + "/metadata/" + fileName;
  }

  @Override
  public LocationProvider locationProvider() {
    return LocationProviders.locationsFor(location, Map.of());
  }
}
