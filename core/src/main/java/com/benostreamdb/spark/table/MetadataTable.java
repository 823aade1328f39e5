package com.benostreamdb.spark.table;

import com.benostreamdb.spark.config.KnownNames;
import com.benostreamdb.spark.iceberg.IcebergTable;
import com.benostreamdb.spark.index.IndexListing;
import com.benostreamdb.spark.scan.LocalRows;
import com.benostreamdb.spark.types.SparkTypes;
import com.benostreamdb.spark.types.SparkValues;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.MetadataTableType;
import org.apache.iceberg.MetadataTableUtils;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.exceptions.ValidationException;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.SupportsRead;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.catalog.TableCapability;
import org.apache.spark.sql.connector.read.ScanBuilder;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

/** A table's snapshots, files or indexes as rows, which the driver lists when they are queried. */
public final class MetadataTable implements Table, SupportsRead {
  private static final String INDEXES = "indexes";

  private final String name;
  private final StructType schema;
  private final Supplier<List<InternalRow>> rows;

  private MetadataTable(String name, StructType schema, Supplier<List<InternalRow>> rows) {
    this.name = name;
    this.schema = schema;
    this.rows = rows;
  }

  /** Takes the last part of a name for a metadata table, and the rest for the table's own name. */
  public static Optional<Table> find(
      Identifier identifier, Function<Identifier, Optional<BenoStreamTable>> tables) {
    String[] owner = identifier.namespace();
    MetadataTableType type = MetadataTableType.from(identifier.name());
    boolean ofIndexes = identifier.name().equalsIgnoreCase(INDEXES);
    if (owner.length == 0
        || (!ofIndexes && (type == null || type == MetadataTableType.POSITION_DELETES))) {
      return Optional.empty();
    }
    return tables
        .apply(Identifier.of(Arrays.copyOf(owner, owner.length - 1), owner[owner.length - 1]))
        .map(
            table -> {
              String name = table.name() + "." + identifier.name();
              IcebergTable loaded = table.iceberg();
              return ofIndexes
                  ? new MetadataTable(
                      name,
                      IndexListing.COLUMNS,
                      () ->
                          SparkValues.internalRows(
                              IndexListing.COLUMNS, IndexListing.of(loaded.latest())))
                  : new MetadataTable(
                      name,
                      SparkTypes.schemaOf(icebergs(loaded, type).schema()),
                      () -> read(loaded, type));
            });
  }

  @Override
  public String name() {
    return name;
  }

  @Override
  public StructType schema() {
    return schema;
  }

  @Override
  public Set<TableCapability> capabilities() {
    return Set.of(TableCapability.BATCH_READ);
  }

  @Override
  public ScanBuilder newScanBuilder(CaseInsensitiveStringMap options) {
    KnownNames.checkOptions("read option", options, List.of(), List.of());
    return () -> new LocalRows(name, schema, rows.get());
  }

  private static org.apache.iceberg.Table icebergs(IcebergTable table, MetadataTableType type) {
    return MetadataTableUtils.createMetadataTableInstance(table.forUpdate(), type);
  }

  private static List<InternalRow> read(IcebergTable loaded, MetadataTableType type) {
    org.apache.iceberg.Table table = icebergs(loaded.latest(), type);
    ValidationException.check(
        table.schema().sameSchema(icebergs(loaded, type).schema()),
        "The columns or partitions of the table at %s changed after it was loaded. Load it again",
        loaded.location());
    List<InternalRow> rows = new ArrayList<>();
    try (CloseableIterable<FileScanTask> tasks = table.newScan().planFiles()) {
      for (FileScanTask task : tasks) {
        try (CloseableIterable<StructLike> ofTask = task.asDataTask().rows()) {
          ofTask.forEach(row -> rows.add(SparkValues.row(table.schema().asStruct(), row)));
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return rows;
  }
}
