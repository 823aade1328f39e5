package com.benostreamdb.spark.procedures;

import com.benostreamdb.spark.config.TableSettings;
import com.benostreamdb.spark.foreign.ForeignLog;
import com.benostreamdb.spark.iceberg.Foreign;
import com.benostreamdb.spark.iceberg.IcebergTable;
import com.benostreamdb.spark.index.Indexes;
import com.benostreamdb.spark.rowlevel.PrimaryKey;
import com.benostreamdb.spark.table.BenoStreamTable;
import com.benostreamdb.spark.table.TableAlteration;
import com.benostreamdb.spark.types.ColumnNames;
import com.benostreamdb.spark.types.TableField;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.connector.catalog.TableChange;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;

final class SetPrimaryKey extends ReportingProcedure {
  static final StructType RESULT =
      new StructType()
          .add("table", DataTypes.StringType, false)
          .add("primary_key", DataTypes.StringType);
  private static final Parameter COLUMNS = Parameter.required("columns");

  SetPrimaryKey() {
    super(
        "set_primary_key",
        "Checks that the columns are unique and not null, and makes them the key",
        List.of(Parameter.TABLE, COLUMNS),
        RESULT);
  }

  @Override
  List<Row> run(Arguments arguments) {
    BenoStreamTable table = arguments.table();
    return change(
        table, PrimaryKey.parse(table.iceberg().schema(), arguments.text(COLUMNS)).columns());
  }

  /** No columns mean no key. */
  static List<Row> change(BenoStreamTable table, List<TableField> columns) {
    String list = columns.isEmpty() ? null : ColumnNames.toList(columns);
    IcebergTable iceberg = table.iceberg();
    Optional<ForeignLog> foreign = ForeignLog.of(iceberg);
    if (foreign.isEmpty()) {
      TableAlteration.commit(
          iceberg,
          list == null
              ? TableChange.removeProperty(TableSettings.PRIMARY_KEY)
              : TableChange.setProperty(TableSettings.PRIMARY_KEY, list));
    } else if (columns.isEmpty()) {
      foreign.get().setPrimaryKey(columns);
    } else {
      Optional.ofNullable(iceberg.foreign()).ifPresent(Foreign::checkIndexable);
      Indexes indexes = new Indexes(iceberg);
      // A column that cannot be indexed cannot be checked either.
      indexes.defineForKey(columns);
      new PrimaryKey(columns).check(iceberg, iceberg.files());
      foreign.get().noteIdentity(table.name(), iceberg.location());
      foreign.get().setPrimaryKey(columns);
      indexes.coverKey(columns);
    }
    return List.of(RowFactory.create(table.name(), list));
  }
}
