package com.benostreamdb.spark.common.config;

import com.benostreamdb.spark.api.Column;
import com.benostreamdb.spark.api.WriteRequest;
import com.benostreamdb.spark.common.types.CharTypes;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.apache.iceberg.DistributionMode;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.mapping.NameMappingParser;
import org.jspecify.annotations.Nullable;

/** The table properties that BenoStream acts on. */
public final class TableSettings {
  public static final Setting<Boolean> AUTO_REFRESH = Setting.flag("index.auto-refresh", true);
  public static final Setting<Integer> AUTO_REFRESH_ROWS =
      Setting.count("index.auto-refresh.min-rows", 10_000, 1, Integer.MAX_VALUE);
  public static final Setting<Long> TARGET_FILE_SIZE =
      Setting.bytes(TableProperties.WRITE_TARGET_FILE_SIZE_BYTES).byDefault("512m");

  public static final Setting<DistributionMode> DISTRIBUTION =
      distribution(TableProperties.WRITE_DISTRIBUTION_MODE);
  public static final Setting<Boolean> ACCEPTS_ANY_SCHEMA =
      Setting.flag(TableProperties.SPARK_WRITE_ACCEPT_ANY_SCHEMA, false);
  public static final Setting<Boolean> HASHED_PATHS =
      Setting.flag(TableProperties.OBJECT_STORE_ENABLED, false);

  /** Shown among the properties, and stored as Iceberg's sort order. */
  public static final String SORT_ORDER = "sort-order";

  /** Spark 4.1 reserves this one. */
  public static final String EDGE_TYPE = "table_type";

  public static final String OWN_EDGE_TYPE = "benostream.table_type";
  public static final String EDGE_SOURCE = "src_col";
  public static final String EDGE_TARGET = "dst_col";
  public static final String EDGE_TEXT = "text_col";
  public static final Setting<Boolean> DIRECTED = Setting.flag("directed", true);
  public static final Setting<DeviceName> GPU_DEVICE = DeviceName.setting("gpu.device");
  public static final String INDEX_DEFINITIONS = "benostream.index-definitions";
  public static final String PRIMARY_KEY = "primary_key";
  public static final String PRIMARY_KEY_NAME = "primary_key.name";
  public static final Setting<Boolean> PRIMARY_KEY_ENFORCED =
      Setting.flag("primary_key.enforced", true);
  public static final Setting<Integer> FORMAT_VERSION =
      Setting.count(TableProperties.FORMAT_VERSION, 2, 2, 3);
  private static final Setting<WriteRequest.Codec> CODEC =
      Setting.choice(
          TableProperties.PARQUET_COMPRESSION,
          WriteRequest.Codec.ZSTD,
          Arrays.stream(WriteRequest.Codec.values())
              .collect(
                  Collectors.toMap(
                      codec -> codec.name().toLowerCase(Locale.ROOT), codec -> codec)));
  private static final Setting<Long> ROW_GROUP_SIZE =
      Setting.bytes(TableProperties.PARQUET_ROW_GROUP_SIZE_BYTES).byDefault("128m");
  // Pages are small because a search decodes one page of each column for each row that it returns.
  private static final Setting<Integer> PAGE_SIZE =
      Setting.count(TableProperties.PARQUET_PAGE_SIZE_BYTES, 64 << 10, 1, 1 << 30);
  private static final Setting<Integer> PAGE_ROWS =
      Setting.count(TableProperties.PARQUET_PAGE_ROW_LIMIT, 20_000, 1, Integer.MAX_VALUE);
  private static final Setting<Integer> DICTIONARY_SIZE =
      Setting.count(TableProperties.PARQUET_DICT_SIZE_BYTES, 256 << 10, 1, 1 << 30);

  /** Iceberg takes a wrong value of these for a default, so only a statement's own are checked. */
  private static final List<Setting<?>> SAFEGUARDS =
      List.of(
          Setting.flag(TableProperties.GC_ENABLED, true),
          Setting.flag(TableProperties.WRITE_AUDIT_PUBLISH_ENABLED, false),
          copyOnWrite(TableProperties.DELETE_MODE),
          copyOnWrite(TableProperties.UPDATE_MODE),
          copyOnWrite(TableProperties.MERGE_MODE),
          serializable(TableProperties.DELETE_ISOLATION_LEVEL),
          serializable(TableProperties.UPDATE_ISOLATION_LEVEL),
          serializable(TableProperties.MERGE_ISOLATION_LEVEL),
          distribution(TableProperties.DELETE_DISTRIBUTION_MODE),
          distribution(TableProperties.UPDATE_DISTRIBUTION_MODE),
          distribution(TableProperties.MERGE_DISTRIBUTION_MODE));

  private record OnlyValue(String key, @Nullable String value, String reason) {}

  private static final List<OnlyValue> RESTRICTED_IN_LOG =
      List.of(
          new OnlyValue(
              TableProperties.METADATA_DELETE_AFTER_COMMIT_ENABLED,
              "false",
              "a stalled writer could take a deleted version's name, and its commit would be lost"),
          new OnlyValue(
              TableProperties.METADATA_COMPRESSION,
              "none",
              "two writers could commit one version under two names"));

  private static final List<OnlyValue> RESTRICTED =
      List.of(
          new OnlyValue(
              TableProperties.DEFAULT_FILE_FORMAT, "parquet", "data files are always Parquet"),
          new OnlyValue(
              TableProperties.WRITE_DATA_LOCATION,
              null,
              "files always lie under the table's folder"),
          new OnlyValue(
              TableProperties.WRITE_METADATA_LOCATION,
              null,
              "files always lie under the table's folder"),
          new OnlyValue(TableProperties.ENCRYPTION_TABLE_KEY, null, "files are not encrypted"));

  private TableSettings() {}

  /**
   * The properties of a new table, with our defaults where they differ from Iceberg's. The format
   * version is left to Iceberg or the catalog, unless the columns need one.
   */
  public static Map<String, String> forNewTable(Map<String, String> given, boolean needsVersion3) {
    Map<String, String> properties = new HashMap<>(given);
    if (given.containsKey(FORMAT_VERSION.key())) {
      properties.put(FORMAT_VERSION.key(), FORMAT_VERSION.from(given).toString());
    } else if (needsVersion3) {
      properties.put(FORMAT_VERSION.key(), "3");
    }
    properties.putIfAbsent(TableProperties.COMMIT_NUM_RETRIES, "20");
    properties.putIfAbsent(TableProperties.METADATA_PREVIOUS_VERSIONS_MAX, "10");
    return properties;
  }

  /** Whether BenoStream keeps the property for itself, out of users' sight. */
  public static boolean isInternal(String name) {
    return CharTypes.isProperty(name) || name.equals(INDEX_DEFINITIONS);
  }

  /** For each property that a CREATE or an ALTER gives. */
  public static void checkGiven(String name, String value) {
    TablePropertyNames.refuseNearMiss(name);
    SAFEGUARDS.stream()
        .filter(setting -> setting.key().equals(name))
        .forEach(setting -> setting.parse(value));
  }

  /** One of the properties {@code write.*.mode}. */
  public static Setting<Boolean> copyOnWrite(String property) {
    return Setting.choice(property, false, Map.of("copy-on-write", true, "merge-on-read", false));
  }

  /** One of the properties {@code write.*.isolation-level}. */
  public static Setting<Boolean> serializable(String property) {
    return Setting.choice(property, true, Map.of("serializable", true, "snapshot", false));
  }

  /** One of the properties {@code write.*distribution-mode}. */
  public static Setting<DistributionMode> distribution(String property) {
    return Setting.choice(
        property,
        DistributionMode.HASH,
        Map.of(
            "none",
            DistributionMode.NONE,
            "hash",
            DistributionMode.HASH,
            "range",
            DistributionMode.RANGE));
  }

  /** For a table whose metadata files we write, where no catalog's server does. */
  public static void validateForLog(Map<String, String> properties) {
    check(RESTRICTED_IN_LOG, properties);
    validate(properties);
  }

  private static void check(List<OnlyValue> rules, Map<String, String> properties) {
    for (OnlyValue rule : rules) {
      String value = properties.get(rule.key());
      if (value != null && !value.equalsIgnoreCase(rule.value())) {
        throw new UnsupportedOperationException(
            "The table property "
                + rule.key()
                + " is not supported: "
                + rule.reason()
                + ". Remove it");
      }
    }
  }

  public static void validate(Map<String, String> properties) {
    check(RESTRICTED, properties);
    List.of(
            AUTO_REFRESH,
            AUTO_REFRESH_ROWS,
            TARGET_FILE_SIZE,
            DISTRIBUTION,
            ACCEPTS_ANY_SCHEMA,
            HASHED_PATHS,
            FORMAT_VERSION,
            PRIMARY_KEY_ENFORCED,
            DIRECTED,
            GPU_DEVICE)
        .forEach(setting -> setting.from(properties));
    properties.keySet().stream()
        .filter(key -> key.startsWith("commit.retry."))
        .forEach(key -> Setting.count(key, 0, 0, Integer.MAX_VALUE).from(properties));
    Optional.ofNullable(properties.get(TableProperties.DEFAULT_NAME_MAPPING))
        .ifPresent(NameMappingParser::fromJson);
    parquet(List.of(), properties);
    BloomSettings.validate(properties);
  }

  public static WriteRequest parquet(List<Column> columns, Map<String, String> properties) {
    WriteRequest.Codec codec = CODEC.from(properties);
    String level = properties.get(TableProperties.PARQUET_COMPRESSION_LEVEL);
    Setting<Integer> levels =
        Setting.count(
            TableProperties.PARQUET_COMPRESSION_LEVEL,
            1,
            1,
            codec == WriteRequest.Codec.GZIP ? 9 : 22);
    return new WriteRequest(
        columns,
        codec,
        level == null ? null : levels.parse(level),
        ROW_GROUP_SIZE.from(properties),
        PAGE_SIZE.from(properties),
        PAGE_ROWS.from(properties),
        DICTIONARY_SIZE.from(properties));
  }
}
