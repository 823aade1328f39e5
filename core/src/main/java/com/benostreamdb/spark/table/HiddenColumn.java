package com.benostreamdb.spark.table;

import org.apache.spark.sql.types.DataType;
import com.benostreamdb.spark.iceberg.IcebergTable;
import org.apache.spark.sql.connector.catalog.MetadataColumn;
import com.benostreamdb.spark.iceberg.RowFields;
import com.benostreamdb.spark.types.SparkTypes;
/** One of the {@link RowFields}, which a query gets only by name. */
public record HiddenColumn(String name, DataType dataType, boolean isNullable, String comment) implements MetadataColumn {
  public static MetadataColumn[] of(IcebergTable table) {
    return RowFields.of(table).stream().map(field -> field.in(table.schema()))
        .map(field -> new HiddenColumn(field.name(), SparkTypes.typeOf(field), field.isOptional(), field.doc()))
        .toArray(MetadataColumn[]::new);
  }
}
