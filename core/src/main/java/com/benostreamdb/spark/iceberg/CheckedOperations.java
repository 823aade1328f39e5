package com.benostreamdb.spark.iceberg;

import com.benostreamdb.spark.api.Storage;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import org.apache.iceberg.LocationProviders;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.exceptions.AlreadyExistsException;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.ValidationException;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.LocationProvider;
import org.jspecify.annotations.Nullable;

/** Commits a table's metadata to its home, once it has passed our checks. */
final class CheckedOperations implements TableOperations {
  private final TableHome home;
  private final FileIO io;
  private final String location;
  private final Consumer<TableMetadata> baseCheck;
  private final @Nullable WriterBatch batch;
  private @Nullable TableMetadata current;

  /**
   * {@code loaded} is null for a new table. {@code baseCheck} sees what each commit builds on. Each
   * commit also records the {@code batch}.
   */
  CheckedOperations(
      Storage storage,
      TableHome home,
      String location,
      @Nullable TableMetadata loaded,
      Consumer<TableMetadata> baseCheck,
      @Nullable WriterBatch batch) {
    this.batch = batch;
    this.home = home;
    this.io = new ManifestIO(storage, this::snapshots);
    this.location = location;
    this.current = loaded;
    this.baseCheck = baseCheck;
  }

  static void checkFormat(String location, TableMetadata metadata) {
    if (metadata.formatVersion() > 3) {
      throw new UnsupportedOperationException(
          "The table at "
              + location
              + " has Iceberg's format version "
              + metadata.formatVersion()
              + ", and BenoStream knows versions 1 to 3. Use Iceberg's own connector for it");
    }
  }

  @Override
  public @Nullable TableMetadata current() {
    return current;
  }

  @Override
  public @Nullable TableMetadata refresh() {
    if (current != null) {
      TableMetadata latest = latestOf(current);
      // Iceberg tells a change by identity, and a REST catalog's answer is parsed anew each time.
      if (!latest.metadataFileLocation().equals(current.metadataFileLocation())) {
        current = latest;
      }
    }
    return current;
  }

  @Override
  public void commit(@Nullable TableMetadata base, TableMetadata changed) {
    TableMetadata metadata = batch == null ? changed : batch.markedIn(changed);
    home.validate(metadata.properties());
    WriterBatch.validateMarkers(metadata.properties());
    if (base == null) {
      if (home.latest().isPresent() || !home.commit(null, metadata)) {
        throw new AlreadyExistsException("A table already exists at %s", location);
      }
    } else {
      TableMetadata latest = latestOf(base);
      if (batch != null) {
        batch.checkIsNew(latest);
      }
      baseCheck.accept(latest);
      if (!latest.metadataFileLocation().equals(base.metadataFileLocation())
          || !home.commit(latest, metadata)) {
        throw new CommitFailedException(
            "Another writer changed the table at %s. Run the statement again", location);
      }
      if (batch != null) {
        // Each version lists all snapshots, so a stream's versions would grow with the square of
        // its batches.
        home.shrinkBefore(latest, metadata.previousFiles().size() - 1);
      }
    }
    // Iceberg refreshes before it builds on this, which gives the metadata its file's name.
    current = metadata;
  }

  private List<Snapshot> snapshots() {
    return current == null ? List.of() : current.snapshots();
  }

  private TableMetadata latestOf(TableMetadata known) {
    return home.latest()
        .filter(latest -> Objects.equals(latest.uuid(), known.uuid()))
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
