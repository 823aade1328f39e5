package com.benostreamdb.spark.foreign;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.benostreamdb.spark.foreign.ListedFiles.Listed;
import com.benostreamdb.spark.iceberg.Foreign;
import com.benostreamdb.spark.iceberg.IcebergTable;
import com.benostreamdb.spark.iceberg.LiveFile;
import com.benostreamdb.spark.types.SparkValues;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.types.Types;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** A Parquet table or folder, seen as an Iceberg table whose files are those that Spark lists. */
record ParquetSource(String name, String location, HadoopFsRelation relation)
    implements ForeignSource {

  @Override
  public UUID id() {
    return UUID.nameUUIDFromBytes(location.getBytes(UTF_8));
  }

  @Override
  public Schema columns(ForeignLog log) {
    return columns(log.read()).schema();
  }

  @Override
  public IcebergTable read(ForeignLog log, List<Expression> filters) {
    List<Listed> files = ListedFiles.of(relation, filters, log.storage());
    ForeignLog.State state = log.read();
    return table(log, state, files, footersOf(files, state), /* forQuery= */ true);
  }

  @Override
  public IcebergTable prepare(ForeignLog log) {
    relation.location().refresh();
    List<Listed> files = ListedFiles.of(relation, List.of(), log.storage());
    Map<ParquetFooters.FileVersion, ParquetFooters.Footer> footers = footersOf(files, log.read());
    ForeignLog.State kept =
        log.update(state -> ParquetFooters.keptIn(state.numbering(relation.schema()), footers));
    return table(log, kept, files, footers, /* forQuery= */ false);
  }

  private static Map<ParquetFooters.FileVersion, ParquetFooters.Footer> footersOf(
      List<Listed> files, ForeignLog.State state) {
    return ParquetFooters.of(files.stream().map(Listed::file).toList(), state);
  }

  private ForeignColumns columns(ForeignLog.State state) {
    return ColumnNumbering.columns(relation.schema(), state.fieldIds());
  }

  private IcebergTable table(
      ForeignLog log,
      ForeignLog.State state,
      List<Listed> listed,
      Map<ParquetFooters.FileVersion, ParquetFooters.Footer> footers,
      boolean forQuery) {
    ForeignColumns columns = columns(state);
    Schema schema = columns.schema();
    Map<String, String> obstacles = new HashMap<>(columns.obstacles());
    Set<String> partitionColumns = Set.of(relation.partitionSchema().fieldNames());
    List<DataType> stored = new ArrayList<>();
    for (ParquetLayout layout :
        footers.values().stream().map(ParquetFooters.Footer::layout).distinct().toList()) {
      StructType inFile = layout.columns();
      stored.add(inFile);
      for (StructField column : relation.schema().fields()) {
        if (!partitionColumns.contains(column.name())) {
          ParquetColumns.mismatch(column, inFile)
              .or(() -> forQuery ? shiftOf(column.dataType(), layout) : Optional.empty())
              .ifPresent(reason -> obstacles.putIfAbsent(column.name(), reason));
        }
      }
    }
    PartitionSpec.Builder identities = PartitionSpec.builderFor(schema);
    Arrays.stream(relation.partitionSchema().fieldNames())
        .filter(column -> !obstacles.containsKey(column))
        .forEach(identities::identity);
    PartitionSpec spec = identities.build();
    List<LiveFile> files = new ArrayList<>();
    for (Listed file : listed) {
      long rows = requireNonNull(footers.get(file.file())).rows();
      if (rows > 0) {
        files.add(liveFile(files.size(), file, rows, spec));
      }
    }

    // A partition's value wins over a column of that name in its files.
    List<Types.NestedField> inFiles =
        schema.columns().stream()
            .filter(column -> !partitionColumns.contains(column.name()))
            .toList();
    return IcebergTable.ofPlainFiles(
        log.storage(),
        id(),
        location,
        spec,
        new Foreign(
            log.folder(),
            obstacles,
            new Foreign.PlainFiles(files, ParquetColumns.names(inFiles, stored), null)));
  }

  /**
   * The partition is part of the version, since a session's time zone or a metastore can change it.
   */
  private LiveFile liveFile(int number, Listed listed, long rows, PartitionSpec spec) {
    GenericRecord partition = GenericRecord.create(spec.partitionType());
    StringBuilder version = new StringBuilder(listed.file().version());
    for (Types.NestedField field : spec.partitionType().fields()) {
      int at = relation.partitionSchema().fieldIndex(field.name());
      Object value =
          listed.partition().isNullAt(at)
              ? null
              : listed.partition().get(at, relation.partitionSchema().fields()[at].dataType());
      if (value != null) {
        Object converted =
            SparkValues.toIceberg(
                field.type(),
                value instanceof Byte || value instanceof Short
                    ? ((Number) value).intValue()
                    : value);
        partition.setField(field.name(), converted);
        version.append('/').append(field.name()).append('=').append(converted);
      }
    }
    DataFiles.Builder data =
        DataFiles.builder(spec)
            .withPath(listed.file().path())
            .withFormat(FileFormat.PARQUET)
            .withFileSizeInBytes(listed.file().size())
            .withRecordCount(rows);
    return new LiveFile(
        number,
        (spec.isPartitioned() ? data.withPartition(partition) : data).build(),
        version.toString(),
        List.of());
  }

  /**
   * How Spark would change the stored dates or timestamps. An index holds them as they are stored.
   */
  private Optional<String> shiftOf(DataType type, ParquetLayout layout) {
    boolean hasTimestamp = ParquetColumns.contains(type, DataTypes.TimestampType);
    if (((hasTimestamp || ParquetColumns.contains(type, DataTypes.DateType))
            && isLegacy(layout.dates(), "datetimeRebaseMode"))
        || (hasTimestamp && isLegacy(layout.int96(), "int96RebaseMode"))) {
      return Optional.of("it needs legacy date rebasing");
    }
    return hasTimestamp && SQLConf.get().isParquetINT96TimestampConversion()
        ? Optional.of("int96TimestampConversion is set")
        : Optional.empty();
  }

  private boolean isLegacy(ParquetLayout.Calendar calendar, String option) {
    String mode =
        ReadOptions.of(relation)
            .get(option)
            .orElseGet(() -> SQLConf.get().getConfString("spark.sql.parquet." + option + "InRead"));
    return calendar == ParquetLayout.Calendar.LEGACY
        || (calendar == ParquetLayout.Calendar.UNSTATED && mode.equalsIgnoreCase("LEGACY"));
  }
}
