package com.benostreamdb.spark.table;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import com.benostreamdb.spark.changes.ChangeFeed;
import com.benostreamdb.spark.changes.TableStream;
import com.benostreamdb.spark.config.StreamSettings;
import com.benostreamdb.spark.iceberg.IcebergTable;
import com.benostreamdb.spark.index.HnswIndex;
import com.benostreamdb.spark.index.Index;
import com.benostreamdb.spark.index.Indexes;
import com.benostreamdb.spark.partition.PartitionTransforms;
import com.benostreamdb.spark.rowlevel.DeltaOperation;
import com.benostreamdb.spark.rowlevel.RowChanges;
import com.benostreamdb.spark.scan.FilterTranslator;
import com.benostreamdb.spark.scan.QueryReads;
import com.benostreamdb.spark.scan.ScannedTable;
import com.benostreamdb.spark.scan.TimeTravel;
import com.benostreamdb.spark.shim.Shims;
import com.benostreamdb.spark.types.ColumnNames;
import com.benostreamdb.spark.types.SparkTypes;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.iceberg.TableProperties;
import org.apache.spark.sql.catalyst.analysis.IndexAlreadyExistsException;
import org.apache.spark.sql.catalyst.analysis.NoSuchIndexException;
import org.apache.spark.sql.connector.catalog.MetadataColumn;
import org.apache.spark.sql.connector.catalog.SupportsDeleteV2;
import org.apache.spark.sql.connector.catalog.SupportsMetadataColumns;
import org.apache.spark.sql.connector.catalog.SupportsRowLevelOperations;
import org.apache.spark.sql.connector.catalog.SupportsWrite;
import org.apache.spark.sql.connector.catalog.TableCapability;
import org.apache.spark.sql.connector.catalog.TableCatalog;
import org.apache.spark.sql.connector.catalog.index.SupportsIndex;
import org.apache.spark.sql.connector.catalog.index.TableIndex;
import org.apache.spark.sql.connector.expressions.Expressions;
import org.apache.spark.sql.connector.expressions.NamedReference;
import org.apache.spark.sql.connector.expressions.Transform;
import org.apache.spark.sql.connector.expressions.filter.Predicate;
import org.apache.spark.sql.connector.read.ScanBuilder;
import org.apache.spark.sql.connector.write.LogicalWriteInfo;
import org.apache.spark.sql.connector.write.RowLevelOperationBuilder;
import org.apache.spark.sql.connector.write.RowLevelOperationInfo;
import org.apache.spark.sql.connector.write.WriteBuilder;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import org.jspecify.annotations.Nullable;
import scala.Option;

/**
 * A table as Spark sees it. Its columns are fixed when it is loaded; each query reads the latest
 * rows.
 */
public final class BenoStreamTable
    implements ScannedTable,
        SupportsWrite,
        SupportsIndex,
        SupportsMetadataColumns,
        SupportsRowLevelOperations,
        SupportsDeleteV2 {

  private final String name;
  private final IcebergTable table;

  private final boolean external;

  /** DROP keeps the files of an {@code external} table. */
  public BenoStreamTable(String name, IcebergTable table, boolean external) {
    this.name = name;
    this.table = table;
    this.external = external;
  }

  public EarlierTable asOf(String version) {
    return new EarlierTable(name, TimeTravel.toVersion(table, version));
  }

  public EarlierTable asOf(long micros) {
    return new EarlierTable(name, TimeTravel.toTime(table, micros));
  }

  @Override
  public IcebergTable iceberg() {
    return table;
  }

  @Override
  public String name() {
    return name;
  }

  @Override
  public StructType schema() {
    return SparkTypes.schemaOf(table.schema());
  }

  @Override
  public Map<String, String> properties() {
    Map<String, String> properties = new TreeMap<>(table.properties());
    properties.put(TableCatalog.PROP_PROVIDER, TableDefinition.PROVIDER);
    properties.put(TableCatalog.PROP_LOCATION, table.location());
    properties.put(
        external ? TableCatalog.PROP_EXTERNAL : TableCatalog.PROP_IS_MANAGED_LOCATION, "true");
    properties.put(
        TableProperties.FORMAT_VERSION, Integer.toString(table.metadata().formatVersion()));
    return properties;
  }

  @Override
  public Transform[] partitioning() {
    return PartitionTransforms.toSpark(table.metadata().spec());
  }

  @Override
  public MetadataColumn[] metadataColumns() {
    return HiddenColumn.of(table);
  }

  @Override
  public Set<TableCapability> capabilities() {
    return Stream.concat(
            Stream.of(
                TableCapability.BATCH_READ,
                TableCapability.BATCH_WRITE,
                TableCapability.MICRO_BATCH_READ,
                TableCapability.STREAMING_WRITE,
                TableCapability.TRUNCATE,
                TableCapability.OVERWRITE_BY_FILTER,
                TableCapability.OVERWRITE_DYNAMIC),
            Shims.get().tableCapabilities().stream())
        .collect(toSet());
  }

  @Override
  public ScanBuilder newScanBuilder(CaseInsensitiveStringMap options) {
    if (StreamSettings.NAMES.stream().anyMatch(options::containsKey)) {
      return ChangeFeed.appendsOf(table, options);
    }
    return TimeTravel.byOptions(table, options)
        .map(
            earlier ->
                new EarlierTable(name, table.at(requireNonNull(earlier.snapshot()), table.schema()))
                    .newScanBuilder(options))
        .orElseGet(
            () ->
                QueryReads.scanLatest(table, options, /* takesRuntimeFilters= */ true)
                    .streamingBy(
                        (columns, filter) -> TableStream.of(table, columns, filter, options)));
  }

  @Override
  public WriteBuilder newWriteBuilder(LogicalWriteInfo info) {
    return new TableWriteBuilder(this, info);
  }

  @Override
  public RowLevelOperationBuilder newRowLevelOperationBuilder(RowLevelOperationInfo info) {
    return () -> new DeltaOperation(table, info.command());
  }

  @Override
  public boolean canDeleteWhere(Predicate[] conditions) {
    return new FilterTranslator(table.schema()).translateAll(conditions).isPresent();
  }

  @Override
  public void deleteWhere(Predicate[] conditions) {
    new RowChanges(table, Optional.empty())
        .replaceMatches(
            new FilterTranslator(table.schema()).translateAll(conditions).orElseThrow(), List.of());
  }

  @Override
  public void createIndex(
      String indexName,
      NamedReference[] columns,
      Map<NamedReference, Map<String, String>> columnOptions,
      Map<String, String> options)
      throws IndexAlreadyExistsException {
    if (indexExists(indexName)) {
      throw new IndexAlreadyExistsException(indexName, name, Option.empty());
    }
    if (columnOptions.values().stream().anyMatch(ofColumn -> !ofColumn.isEmpty())) {
      throw new IllegalArgumentException(
          "An index column takes no options. Put OPTIONS after the list of columns");
    }
    Map<String, String> ofIndex = new HashMap<>(options);
    String algorithm =
        Optional.ofNullable(ofIndex.remove(PROP_TYPE))
            .filter(type -> !type.isEmpty())
            .orElse(HnswIndex.ALGORITHM);
    Indexes indexes = new Indexes(table);
    indexes.create(
        indexes.define(
            indexName,
            algorithm,
            Arrays.stream(columns)
                .map(column -> ColumnNames.find(table.schema(), column.fieldNames()))
                .toList(),
            ofIndex));
  }

  @Override
  public void dropIndex(String indexName) throws NoSuchIndexException {
    Indexes indexes = new Indexes(table);
    indexes.drop(
        List.of(
            indexes
                .find(indexName)
                .orElseThrow(() -> new NoSuchIndexException(indexName, name, Option.empty()))));
  }

  @Override
  public boolean indexExists(String indexName) {
    return new Indexes(table).find(indexName).isPresent();
  }

  @Override
  public TableIndex[] listIndexes() {
    return new Indexes(table).active().stream().map(this::describe).toArray(TableIndex[]::new);
  }

  private TableIndex describe(Index index) {
    Properties options = new Properties();
    options.putAll(index.options());
    if (!index.includedIds().isEmpty()) {
      options.put("include", ColumnNames.toList(index.included(table.schema())));
    }
    NamedReference[] columns =
        index.columns(table.schema()).stream()
            .map(column -> Expressions.column(column.sqlName()))
            .toArray(NamedReference[]::new);
    return new TableIndex(index.name(), index.algorithm(), columns, Map.of(), options);
  }

  /** Spark's cache matches plans by their tables, whatever the snapshot. */
  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof BenoStreamTable that
        && name.equals(that.name)
        && table.uuid().equals(that.table.uuid());
  }

  @Override
  public int hashCode() {
    return Objects.hash(name, table.uuid());
  }

  @Override
  public String toString() {
    return name;
  }
}
