package com.benostreamdb.spark.source.foreign;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.benostreamdb.spark.common.Context;
import com.benostreamdb.spark.common.types.FieldNames;
import com.benostreamdb.spark.common.types.SparkValues;
import com.benostreamdb.spark.source.LiveFile;
import com.benostreamdb.spark.source.TableSnapshot;
import com.benostreamdb.spark.source.foreign.ListedFiles.Listed;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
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
import org.apache.spark.internal.config.ConfigEntry;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** A Parquet table or folder, whose files are those that Spark lists. */
record ParquetSource(String name, String location, HadoopFsRelation relation)
    implements ForeignSource {

  @Override
  public UUID id() {
    return UUID.nameUUIDFromBytes(location.getBytes(UTF_8));
  }

  @Override
  public Map<String, String> readOptions() {
    return ReadOptions.of(relation).all();
  }

  @Override
  public Schema columns(ForeignLog log) {
    return columns(log.read()).schema();
  }

  @Override
  public TableSnapshot read(Context context, ForeignLog log, List<Expression> filters) {
    List<Listed> files = ListedFiles.of(relation, filters, log.storage());
    ForeignLog.State state = log.read();
    return table(
        log,
        state,
        files,
        ParquetFooters.of(context, versionsOf(files), state, ignoresCorruptFiles()),
        /* forQuery= */ true);
  }

  @Override
  public TableSnapshot prepare(Context context, ForeignLog log) {
    relation.location().refresh();
    List<Listed> files = ListedFiles.of(relation, List.of(), log.storage());
    Map<ParquetFooters.FileVersion, ParquetFooters.Footer> footers =
        ParquetFooters.examined(context, versionsOf(files), log.read(), ignoresCorruptFiles());
    ForeignLog.State kept =
        log.update(state -> ParquetFooters.keptIn(state.numbering(relation.schema()), footers));
    return table(log, kept, files, footers, /* forQuery= */ false);
  }

  private static List<ParquetFooters.FileVersion> versionsOf(List<Listed> files) {
    return files.stream().map(Listed::file).toList();
  }

  private boolean ignoresCorruptFiles() {
    return ReadOptions.of(relation)
        .get("ignoreCorruptFiles")
        .map(Boolean::parseBoolean)
        .orElseGet(SQLConf.get()::ignoreCorruptFiles);
  }

  private ForeignColumns columns(ForeignLog.State state) {
    return ColumnNumbering.columns(relation.schema(), state.fieldIds());
  }

  private TableSnapshot table(
      ForeignLog log,
      ForeignLog.State state,
      List<Listed> listed,
      Map<ParquetFooters.FileVersion, ParquetFooters.Footer> footers,
      boolean forQuery) {
    ForeignColumns columns = columns(state);
    Schema schema = columns.schema();
    Map<String, String> obstacles = new HashMap<>(columns.obstacles());
    Set<String> partitionColumns = Set.of(relation.partitionSchema().fieldNames());
    Map<ParquetLayout, Map<String, String>> byLayout = new HashMap<>();
    footers
        .values()
        .forEach(
            footer ->
                byLayout.computeIfAbsent(footer.layout(), layout -> obstaclesIn(layout, forQuery)));
    if (forQuery) {
      byLayout.values().forEach(own -> own.forEach(obstacles::putIfAbsent));
      if (ignoresCorruptFiles()) {
        Arrays.stream(relation.dataSchema().fieldNames())
            .forEach(column -> obstacles.put(column, "ignoreCorruptFiles is set"));
      }
    }
    PartitionSpec.Builder identities = PartitionSpec.builderFor(schema);
    Arrays.stream(relation.partitionSchema().fieldNames())
        .filter(column -> !obstacles.containsKey(column))
        .forEach(
            column ->
                identities.identity(
                    requireNonNull(FieldNames.find(schema.asStruct(), column)).name()));
    PartitionSpec spec = identities.build();
    List<LiveFile> files = new ArrayList<>();
    Map<String, Set<String>> leftToSpark = new HashMap<>();
    for (Listed file : listed) {
      ParquetFooters.Footer footer = footers.get(file.file());
      if (footer != null && footer.rows() > 0) {
        files.add(liveFile(files.size(), file, footer.rows(), spec));
        Set<String> unread = requireNonNull(byLayout.get(footer.layout())).keySet();
        if (!unread.isEmpty()) {
          leftToSpark.put(file.file().path(), unread);
        }
      }
    }
    List<DataType> stored =
        byLayout.keySet().stream().<DataType>map(ParquetLayout::columns).toList();

    // A partition's value wins over a column of that name in its files.
    List<Types.NestedField> inFiles =
        schema.columns().stream()
            .filter(column -> !partitionColumns.contains(FieldNames.of(column)))
            .toList();
    return new ParquetSnapshot(
        log.storage(),
        id().toString(),
        location,
        log.folder(),
        spec,
        files,
        ParquetColumns.names(inFiles, stored),
        obstacles,
        leftToSpark,
        forQuery ? null : TableFormats.refusalOf(relation).orElse(null));
  }

  /** By column, why the engine would not read it from such a file as Spark does. */
  private Map<String, String> obstaclesIn(ParquetLayout layout, boolean forQuery) {
    Map<String, String> obstacles = new HashMap<>();
    StructType stored = layout.columns();
    Set<String> partitionColumns = Set.of(relation.partitionSchema().fieldNames());
    for (StructField column : relation.schema().fields()) {
      if (!partitionColumns.contains(column.name())) {
        ParquetColumns.mismatch(column, stored)
            .or(() -> forQuery ? rebasingOf(column, layout) : Optional.empty())
            .ifPresent(reason -> obstacles.put(column.name(), reason));
      }
    }
    return obstacles;
  }

  /**
   * The partition is part of the version, since a session's time zone or a metastore can change it.
   */
  private LiveFile liveFile(int number, Listed listed, long rows, PartitionSpec spec) {
    GenericRecord partition = GenericRecord.create(spec.partitionType());
    StringBuilder version = new StringBuilder(listed.file().version());
    for (Types.NestedField field : spec.partitionType().fields()) {
      int at = relation.partitionSchema().fieldIndex(FieldNames.of(field));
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
        version.append('/').append(FieldNames.of(field)).append('=').append(converted);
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
   * How Spark would change or refuse the stored dates or timestamps. An index holds them as they
   * are stored.
   */
  private Optional<String> rebasingOf(StructField column, ParquetLayout layout) {
    boolean hasTimestamp = ParquetColumns.contains(column.dataType(), DataTypes.TimestampType);
    if (!hasTimestamp && !ParquetColumns.contains(column.dataType(), DataTypes.DateType)) {
      return Optional.empty();
    }
    String dateMode =
        rebaseMode(layout.dates(), "datetimeRebaseMode", SQLConf.PARQUET_REBASE_MODE_IN_READ());
    String int96Mode =
        rebaseMode(layout.int96(), "int96RebaseMode", SQLConf.PARQUET_INT96_REBASE_MODE_IN_READ());
    AncientValues ancient = requireNonNull(layout.ancient());
    if (dateMode.equals("LEGACY") || (hasTimestamp && int96Mode.equals("LEGACY"))) {
      return Optional.of("it needs legacy date rebasing");
    } else if ((!dateMode.equals("CORRECTED")
            && ancient.dates().stream().anyMatch(column.name()::equalsIgnoreCase))
        || (!int96Mode.equals("CORRECTED")
            && ancient.int96().stream().anyMatch(column.name()::equalsIgnoreCase))) {
      return Optional.of("it may hold ancient dates, and the rebase mode is EXCEPTION");
    }
    return hasTimestamp && SQLConf.get().isParquetINT96TimestampConversion()
        ? Optional.of("int96TimestampConversion is set")
        : Optional.empty();
  }

  /** A file's own calendar comes first, then the read's option, then the session's setting. */
  private String rebaseMode(
      ParquetLayout.Calendar calendar, String option, ConfigEntry<?> setting) {
    return switch (calendar) {
      case GREGORIAN -> "CORRECTED";
      case LEGACY -> "LEGACY";
      case UNSTATED ->
          ReadOptions.of(relation)
              .get(option)
              .orElseGet(() -> SQLConf.get().getConf(setting).toString())
              .toUpperCase(Locale.ROOT);
    };
  }
}
