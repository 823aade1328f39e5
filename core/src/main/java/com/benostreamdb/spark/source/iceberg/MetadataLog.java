package com.benostreamdb.spark.source.iceberg;

import com.benostreamdb.spark.api.Storage;
import com.benostreamdb.spark.common.config.TableSettings;
import com.benostreamdb.spark.storage.Commits;
import com.benostreamdb.spark.storage.Locations;
import com.benostreamdb.spark.storage.Parallel;
import com.benostreamdb.spark.storage.VersionedLog;
import com.github.benmanes.caffeine.cache.Caffeine;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.util.JsonUtil;
import org.jspecify.annotations.Nullable;

/** A table's own versioned log, in the layout of Iceberg's Hadoop catalog. */
public record MetadataLog(Storage storage, String location) implements MetadataStore {
  private static final String SUFFIX = ".metadata.json";

  /** Starts a fence. This field has the table's true metadata, and other readers pass over it. */
  private static final String FENCE_START = "{\"fence\":";

  /** The versions that were parsed from a fence, by identity. */
  private static final Set<TableMetadata> FENCES =
      Collections.newSetFromMap(
          Caffeine.newBuilder()
              .weakKeys()
              .executor(Runnable::run)
              .<TableMetadata, Boolean>build()
              .asMap());

  private static TableMetadata parse(String path, String text) {
    if (!text.startsWith(FENCE_START)) {
      return TableMetadataParser.fromJson(path, text);
    }
    TableMetadata fence =
        JsonUtil.parse(text, json -> TableMetadataParser.fromJson(path, json.get("fence")));
    FENCES.add(fence);
    return fence;
  }

  private VersionedLog<TableMetadata> log() {
    return new VersionedLog<>(
        storage,
        location + "/metadata",
        SUFFIX,
        MetadataLog::parse,
        new HiddenLog(storage, location)::publishHint);
  }

  @Override
  public Optional<TableMetadata> latest() {
    Consumer<TableMetadata> others = new OtherCatalogs(storage, location)::checkOnRead;
    // Among the log's own checks, it takes no round of requests by itself.
    Optional<TableMetadata> latest =
        log().latest(found -> check(found, others)).map(VersionedLog.Version::value);
    latest.ifPresent(others);
    return latest;
  }

  /** The log's latest version, even if another catalog has gone past it. */
  public Optional<TableMetadata> latestOfLog() {
    return log().latest(found -> check(found, version -> {})).map(VersionedLog.Version::value);
  }

  /**
   * Refuses a log that has lost commits, or goes on under other names. A commit beside those would
   * fork the table.
   */
  private void check(
      Optional<VersionedLog.Version<TableMetadata>> found, Consumer<TableMetadata> further) {
    String folder = location + "/metadata";
    VersionedLog.Version<TableMetadata> latest = found.orElse(null);
    if (latest == null) {
      storage.list(folder).stream()
          .filter(name -> name.contains(SUFFIX) && !name.matches("v\\d+\\.metadata\\.json"))
          .forEach(this::refuse);
      return;
    }
    IcebergSnapshot.checkFormat(latest.value());
    List<Runnable> checks = new ArrayList<>();
    for (String suffix : List.of(".gz.metadata.json", ".metadata.json.gz")) {
      String name = "v" + (latest.number() + 1) + suffix;
      checks.add(() -> storage.status(folder + "/" + name).ifPresent(status -> refuse(name)));
    }
    checks.add(() -> log().refuseIfLostAfter(latest));
    checks.add(new HiddenLog(storage, location)::restore);
    checks.add(() -> further.accept(latest.value()));
    Parallel.runAt(location, checks);
  }

  private void refuse(String name) {
    throw new UnsupportedOperationException(
        "The table at "
            + location
            + " has the metadata file "
            + name
            + ", which is compressed or belongs to another kind of catalog. Use Iceberg's own"
            + " connector for it, or take over another catalog's table with register_table");
  }

  @Override
  public boolean commit(@Nullable TableMetadata base, TableMetadata next) {
    if (base != null) {
      new OtherCatalogs(storage, location).checkOnCommit(base);
    }
    return append(base, next);
  }

  /** Commits even if another catalog has gone past the log. */
  public boolean append(@Nullable TableMetadata base, TableMetadata next) {
    long number = base == null ? 0 : numberOf(base);
    return log()
        .append(
            number + (base != null && FENCES.contains(base) ? 2 : 1),
            TableMetadataParser.toJson(next));
  }

  /**
   * Cuts off the writers that have the table open in Iceberg's Hadoop catalog. They ignore the
   * hint, and count up from their version until one is missing. So this commits a version under
   * which they refuse to write or clean up, and the log goes on after a gap. A version that they
   * could not parse would stop them only once.
   */
  void fence() {
    Commits.retrying(
        () -> {
          TableMetadata last = latestOfLog().orElseThrow();
          if (!FENCES.contains(last) && !log().append(numberOf(last) + 1, fenceOf(last))) {
            throw new CommitFailedException(
                "Other writers keep changing the table at %s. Run the statement again", location);
          }
        });
    // Other engines open the newest file. A writer that wins this race gives them one too.
    latestOfLog().filter(FENCES::contains).ifPresent(fence -> append(fence, fence));
  }

  private String fenceOf(TableMetadata metadata) {
    TableMetadata readOnly =
        TableMetadata.buildFrom(metadata)
            .setProperties(
                Map.of(
                    TableProperties.WRITE_METADATA_LOCATION,
                    location + "/metadata",
                    TableProperties.GC_ENABLED,
                    "false"))
            .discardChanges()
            .build();
    return FENCE_START
        + TableMetadataParser.toJson(metadata)
        + ","
        + TableMetadataParser.toJson(readOnly).substring(1);
  }

  /** Makes existing metadata the first version, unless the log has one. */
  public void startFrom(TableMetadata metadata) {
    if (log().latest(found -> found.ifPresent(last -> check(found, version -> {}))).isEmpty()) {
      commit(null, metadata);
    }
  }

  @Override
  public void shrinkBefore(TableMetadata version, int kept) {
    // A writer that has yet to meet the fence has to be able to read it.
    log().shrinkBelow(numberOf(version) - kept, text -> text.startsWith(FENCE_START));
  }

  @Override
  public void validate(Map<String, String> properties) {
    TableSettings.validateForLog(properties);
  }

  @Override
  public boolean isInFolder() {
    return true;
  }

  private static long numberOf(TableMetadata version) {
    String name = Locations.lastName(version.metadataFileLocation());
    return Long.parseLong(name.substring(1, name.length() - SUFFIX.length()));
  }
}
