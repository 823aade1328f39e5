package com.benostreamdb.spark.table;

import static java.util.Objects.requireNonNull;

import com.benostreamdb.spark.config.KnownNames;
import com.benostreamdb.spark.config.TableSettings;
import com.benostreamdb.spark.types.IcebergTypes;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableProperties;
import org.apache.spark.sql.connector.catalog.TableCatalog;
import org.apache.spark.sql.connector.expressions.Transform;
import org.apache.spark.sql.types.StructType;

/** What CREATE TABLE asks for, checked before anything is stored. */
public record TableDefinition(Schema schema, Map<String, String> properties) {
  public static final String PROVIDER = "benostream";

  private static final List<String> PROVIDERS = List.of(PROVIDER, "iceberg", "parquet");

  public static TableDefinition of(
      StructType columns, Transform[] partitions, Map<String, String> given) {
    if (partitions.length > 0) {
      throw new UnsupportedOperationException(
          "BenoStream tables cannot be partitioned or clustered. Leave that out: scans skip files"
              + " by their statistics");
    }
    if (given.containsKey(TableCatalog.PROP_LOCATION)
        || given.containsKey(TableCatalog.PROP_EXTERNAL)) {
      throw new UnsupportedOperationException(
          "A catalog table lies in the warehouse and takes no LOCATION. To choose the folder, write"
              + " with format(\"benostream\")");
    }
    if (given.keySet().stream().anyMatch(key -> key.startsWith(TableCatalog.OPTION_PREFIX))) {
      throw new IllegalArgumentException("A BenoStream table takes no OPTIONS. Use TBLPROPERTIES");
    }
    Map<String, String> properties = new HashMap<>(given);
    String provider =
        Objects.requireNonNullElse(properties.remove(TableCatalog.PROP_PROVIDER), PROVIDER);
    if (!PROVIDERS.contains(provider.toLowerCase(Locale.ROOT))) {
      throw KnownNames.unknown("table provider", provider, PROVIDERS);
    }
    TableSettings.validate(properties);
    Schema schema = IcebergTypes.schemaOf(columns);
    Schema.checkCompatibility(
        schema,
        Integer.parseInt(
            requireNonNull(
                TableSettings.forNewTable(properties).get(TableProperties.FORMAT_VERSION))));
    return new TableDefinition(schema, properties);
  }
}
