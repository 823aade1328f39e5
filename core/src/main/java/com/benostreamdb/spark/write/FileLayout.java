package com.benostreamdb.spark.write;

import com.benostreamdb.spark.api.Column;
import com.benostreamdb.spark.api.WriteRequest;
import com.benostreamdb.spark.config.TableSettings;
import com.benostreamdb.spark.iceberg.DataFileBuilder;
import com.benostreamdb.spark.iceberg.IcebergTable;
import com.benostreamdb.spark.iceberg.RowFields;
import com.benostreamdb.spark.types.EngineTypes;
import java.io.Serializable;
import java.util.List;
import org.apache.iceberg.PartitionSpec;

/** Where and how a table's new data files are written. */
public record FileLayout(
    String folder, WriteRequest parquet, long targetFileBytes, DataFileBuilder entries)
    implements Serializable {
  /** The files hold the table's columns, and then the {@code hidden} ones. */
  public static FileLayout of(IcebergTable table, PartitionSpec spec, List<RowFields> hidden) {
    table.home().validate(table.properties());
    List<Column> columns =
        RowFields.after(table.schema(), hidden).fields().stream().map(EngineTypes::column).toList();
    return new FileLayout(
        table.location() + "/data",
        TableSettings.parquet(columns, table.properties()),
        TableSettings.TARGET_FILE_SIZE.from(table.properties()),
        DataFileBuilder.of(table, spec));
  }
}
