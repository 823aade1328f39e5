package com.benostreamdb.spark.table;

import com.benostreamdb.spark.iceberg.IcebergTable;
import com.benostreamdb.spark.iceberg.RowFields;
import com.benostreamdb.spark.types.SparkTypes;
import org.apache.spark.sql.connector.catalog.MetadataColumn;
import org.apache.spark.sql.types.DataType;

/** One of the {@link RowFields}, which a query gets only by name. */
public record HiddenColumn(String name, DataType dataType, boolean isNullable, String comment)
    implements MetadataColumn {
  public static MetadataColumn[] of(IcebergTable table) {
    return RowFields.of(table).stream()
        .map(field -> field.in(table.schema()))
        .map(
            field ->
                new HiddenColumn(
                    field.name(), SparkTypes.typeOf(field), field.isOptional(), field.doc()))
        .toArray(MetadataColumn[]::new);
  }
}
