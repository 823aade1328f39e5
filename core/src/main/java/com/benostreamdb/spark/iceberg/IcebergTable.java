package com.benostreamdb.spark.iceberg;

import static java.util.Objects.requireNonNull;

import com.benostreamdb.spark.api.FileSlice;
import com.benostreamdb.spark.api.Storage;
import com.benostreamdb.spark.config.TableSettings;
import com.benostreamdb.spark.types.FormatVersions;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Consumer;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.Transaction;
import org.apache.iceberg.Transactions;
import org.apache.iceberg.exceptions.ValidationException;
import org.apache.iceberg.util.LocationUtil;
import org.jspecify.annotations.Nullable;

/**
 * A table as of one version of its metadata, with the columns and the snapshot to read.
 *
 * @param foreign set if the table belongs to another catalog or format, and is only read
 * @param batch set if a commit through this table has to record it
 */
public record IcebergTable(
    Storage storage,
    TableHome home,
    String location,
    TableMetadata metadata,
    Schema schema,
    @Nullable Snapshot snapshot,
    @Nullable Foreign foreign,
    @Nullable WriterBatch batch) {
  public IcebergTable(
      Storage storage,
      String location,
      TableMetadata metadata,
      Schema schema,
      @Nullable Snapshot snapshot,
      @Nullable Foreign foreign) {
    this(
        storage,
        new LogHome(storage, location),
        location,
        metadata,
        schema,
        snapshot,
        foreign,
        null);
  }

  private IcebergTable(Storage storage, TableHome home, String location, TableMetadata metadata) {
    this(
        storage,
        home,
        location,
        metadata,
        metadata.schema(),
        metadata.currentSnapshot(),
        null,
        null);
  }

  public static Optional<IcebergTable> load(Storage storage, String location) {
    TableHome home = new LogHome(storage, location);
    return home.latest().map(latest -> new IcebergTable(storage, home, location, latest));
  }

  /** A table whose versions a catalog keeps. */
  public static IcebergTable of(Storage storage, TableHome home, TableMetadata metadata) {
    CheckedOperations.checkFormat(metadata.location(), metadata);
    return new IcebergTable(
        storage, home, LocationUtil.stripTrailingSlash(metadata.location()), metadata);
  }

  public static TableHome homeAt(Storage storage, String location) {
    return new LogHome(storage, location);
  }

  /** Files that no snapshot lists, with the columns of the spec. */
  public static IcebergTable ofPlainFiles(
      Storage storage, UUID id, String location, PartitionSpec spec, Foreign foreign) {
    TableMetadata metadata =
        TableMetadata.buildFromEmpty(2)
            .assignUUID(id.toString())
            .setLocation(location)
            .setCurrentSchema(spec.schema(), spec.schema().highestFieldId())
            .setDefaultPartitionSpec(spec)
            .setDefaultSortOrder(SortOrder.unsorted())
            .build();
    return new IcebergTable(storage, location, metadata, metadata.schema(), null, foreign);
  }

  /** Starts a table that exists once the transaction commits. */
  public static Transaction startCreate(
      Storage storage,
      String location,
      Schema schema,
      PartitionSpec spec,
      Map<String, String> properties) {
    TableSettings.validateForLog(properties);
    TableMetadata metadata =
        TableMetadata.newTableMetadata(
            schema,
            spec,
            location,
            TableSettings.forNewTable(properties, FormatVersions.needsVersion3(schema)));
    return Transactions.createTableTransaction(
        location,
        new CheckedOperations(storage, homeAt(storage, location), location, null, base -> {}, null),
        metadata);
  }

  /** The table as a transaction has it so far. */
  public static IcebergTable pending(Storage storage, TableHome home, Transaction transaction) {
    TableMetadata metadata = ((HasTableOperations) transaction.table()).operations().current();
    return of(storage, home, metadata);
  }

  /** Starts a replacement of the columns, key, comment and rows, which keeps the history. */
  public Transaction startReplace(
      Schema newSchema, PartitionSpec spec, Map<String, String> properties) {
    if (!properties.containsKey(TableProperties.FORMAT_VERSION)) {
      FormatVersions.check(newSchema, metadata.formatVersion());
    }
    return Transactions.replaceTableTransaction(
        location,
        operations(metadata, this::checkUnchanged),
        Replacement.of(this, newSchema, spec, properties));
  }

  /** Starts a change of the columns to the {@code altered} ones. */
  public Transaction startAlter(Schema altered) {
    return new BaseTable(sameColumnOperations(withRoomFor(metadata, altered)), location)
        .newTransaction();
  }

  /** Starts a change that commits only while the rows are these. */
  public Transaction startAlterOfSameRows() {
    return new BaseTable(operations(metadata, this::checkUnchanged), location).newTransaction();
  }

  /** The version, with no partition field in the way of these columns' names. */
  TableMetadata withRoomFor(TableMetadata version, Schema columns) {
    if (home.isInFolder()) {
      return PartitionNames.fitTo(version, columns);
    }
    PartitionNames.checkFit(version, columns);
    return version;
  }

  /**
   * Iceberg's interface to files and snapshots. Changes commit only while the columns are these.
   */
  public Table forUpdate() {
    return new BaseTable(fileOperations(), location);
  }

  /** Iceberg's interface to columns and properties. */
  public Table asStored() {
    return new BaseTable(sameColumnOperations(metadata), location);
  }

  /** By id. They know the types of their values even where the source column has been dropped. */
  public Map<Integer, PartitionSpec> specs() {
    return fileOperations().current().specsById();
  }

  /**
   * An append commits as long as its rows fit the columns. {@code baseCheck} sees each version
   * before the commit on it.
   */
  public AppendFiles newAppend(Consumer<IcebergTable> baseCheck) {
    TableOperations fitting =
        operations(
            metadata, latest -> checkColumns(SchemaDrift.canAppend(schema, latest.schema())));
    return new BaseTable(
            new FileOperations(fitting, base -> baseCheck.accept(asOf(base))), location)
        .newAppend();
  }

  /**
   * The latest rows under these columns, which the table must still have. A foreign table stays as
   * it was loaded.
   */
  public IcebergTable refresh() {
    return foreign == null ? withRowsOf(latest()) : this;
  }

  public IcebergTable withRowsOf(IcebergTable later) {
    checkColumns(SchemaDrift.canRead(schema, later.schema));
    return new IcebergTable(
        storage, home, location, later.metadata, schema, later.snapshot, foreign, batch);
  }

  public boolean canReadRowsOf(IcebergTable later) {
    return SchemaDrift.canRead(schema, later.schema);
  }

  public IcebergTable writing(WriterBatch numbered) {
    return new IcebergTable(storage, home, location, metadata, schema, snapshot, foreign, numbered);
  }

  /** The latest version, whatever its columns. */
  public IcebergTable latest() {
    return asOf(requireNonNull(operations(metadata, base -> {}).refresh()));
  }

  /** The table at that version, with that version's columns. */
  public IcebergTable asOf(TableMetadata version) {
    return new IcebergTable(storage, home, location, version);
  }

  public IcebergTable at(Snapshot earlier, Schema columns) {
    return new IcebergTable(storage, home, location, metadata, columns, earlier, foreign, null);
  }

  public String uuid() {
    if (metadata.uuid() == null) {
      throw new UnsupportedOperationException(
          "The table at "
              + location
              + " has no UUID. Commit to it once with a current Iceberg writer");
    }
    return metadata.uuid();
  }

  public Optional<Long> snapshotId() {
    return Optional.ofNullable(snapshot).map(Snapshot::snapshotId);
  }

  public Map<String, String> properties() {
    return metadata.properties();
  }

  public boolean hasRowLineage() {
    return metadata.formatVersion() >= 3;
  }

  /** False if other tables may share the files, which then have to stay. */
  public boolean ownsItsFiles() {
    return metadata.propertyAsBoolean(
        TableProperties.GC_ENABLED, TableProperties.GC_ENABLED_DEFAULT);
  }

  public List<LiveFile> files() {
    return plainFiles().map(Foreign.PlainFiles::files).orElseGet(() -> SnapshotFiles.of(this));
  }

  public boolean isForeign() {
    return foreign != null;
  }

  /** The UUID keeps a table's indexes from a later table at its place. */
  public String indexFolder() {
    return foreign == null
        ? location + "/_indexes/" + UUID.fromString(uuid())
        : Foreign.indexesIn(foreign.folder());
  }

  /** Why a top-level column cannot be read as the table's own reader would. */
  public Optional<String> obstacleTo(String column) {
    return Optional.ofNullable(foreign).map(table -> table.obstacles().get(column));
  }

  public Optional<Foreign.SparkReader> sparkReader() {
    return plainFiles().map(Foreign.PlainFiles::reader);
  }

  /** Whether rows can be deleted while their file stays. */
  public boolean canHaveDeletes() {
    return plainFiles().isEmpty();
  }

  Optional<Foreign.PlainFiles> plainFiles() {
    return Optional.ofNullable(foreign).map(Foreign::plain);
  }

  /** Deleted rows too. */
  public List<FileSlice> rows() {
    return files().stream().map(LiveFile::rows).toList();
  }

  /** Frees the room of the metadata versions that the table no longer lists. */
  public void shrinkOldVersions() {
    TableMetadata latest = latest().metadata;
    home.shrinkBefore(latest, latest.previousFiles().size());
  }

  boolean isCurrent() {
    return Objects.equals(snapshot, metadata.currentSnapshot());
  }

  /** Iceberg gives an earlier snapshot's partition values the types that it was written under. */
  boolean hasLatestPartitionTypes() {
    return snapshot == null
        || isCurrent()
        || Objects.equals(snapshot.schemaId(), metadata.currentSchemaId());
  }

  TableOperations fileOperations() {
    return fileOperations(base -> {});
  }

  TableOperations fileOperations(Consumer<IcebergTable> baseCheck) {
    return new FileOperations(sameColumnOperations(metadata), base -> baseCheck.accept(asOf(base)));
  }

  private TableOperations sameColumnOperations(TableMetadata loaded) {
    return operations(loaded, latest -> checkColumns(latest.schema().sameSchema(schema)));
  }

  private TableOperations operations(TableMetadata loaded, Consumer<TableMetadata> baseCheck) {
    return new CheckedOperations(storage, home, location, loaded, baseCheck, batch);
  }

  /** Iceberg would put a replacement in the place of whatever was committed meanwhile. */
  private void checkUnchanged(TableMetadata latest) {
    if (!latest.metadataFileLocation().equals(metadata.metadataFileLocation())) {
      throw new WriteConflictException(location, new ValidationException("The table changed"));
    }
  }

  private void checkColumns(boolean fit) {
    ValidationException.check(
        fit,
        "The columns of the table at %s changed after it was loaded. Load it again, or restart the"
            + " stream that writes to it",
        location);
  }
}
