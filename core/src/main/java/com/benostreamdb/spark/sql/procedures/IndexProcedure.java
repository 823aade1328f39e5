package com.benostreamdb.spark.sql.procedures;

import static java.util.stream.Collectors.joining;

import com.benostreamdb.spark.common.types.ColumnNames;
import com.benostreamdb.spark.common.types.TableField;
import com.benostreamdb.spark.index.Index;
import com.benostreamdb.spark.index.IndexChange;
import com.benostreamdb.spark.index.Indexes;
import com.benostreamdb.spark.source.foreign.ForeignLog;
import com.benostreamdb.spark.write.maintenance.IndexUpkeep;
import java.util.List;
import java.util.Locale;
import org.apache.iceberg.Schema;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;

/** A procedure that changes a table's indexes, and returns a row for each. */
abstract class IndexProcedure extends ReportingProcedure {
  private static final StructType RESULT =
      new StructType()
          .add("name", DataTypes.StringType, false)
          .add("action", DataTypes.StringType, false)
          .add("rows_indexed", DataTypes.LongType, false)
          .add("size_bytes", DataTypes.LongType, false);

  IndexProcedure(String name, String description, Parameter... parameters) {
    super(name, description, List.of(parameters), RESULT);
  }

  abstract List<IndexChange> change(NamedTable table, Indexes indexes, Arguments arguments);

  @Override
  final List<Row> run(Arguments arguments) {
    NamedTable table = arguments.table();
    ForeignLog.of(table.source())
        .ifPresent(log -> log.noteIdentity(table.name(), table.source().location()));
    List<IndexChange> changes =
        change(table, new Indexes(arguments.context(), table.source()), arguments);
    IndexUpkeep.copyDefinitions(table.source());
    return changes.stream()
        .map(
            change ->
                RowFactory.create(
                    change.index().name(),
                    change.action().name().toLowerCase(Locale.ROOT),
                    change.rowsIndexed(),
                    change.index().sizeBytes()))
        .toList();
  }

  /** The active indexes on exactly these columns that pass the test. There has to be one. */
  static List<Index> indexesOn(
      NamedTable table,
      Indexes indexes,
      String columnList,
      java.util.function.Predicate<Index> test) {
    List<Integer> fieldIds =
        columnsNamed(table.source().schema(), indexes, columnList).stream()
            .map(TableField::id)
            .toList();
    List<Index> found =
        indexes.active().stream()
            .filter(index -> index.fieldIds().equals(fieldIds))
            .filter(test)
            .toList();
    if (found.isEmpty()) {
      throw new IllegalArgumentException(
          "The table "
              + table.name()
              + " has no such index on "
              + columnList
              + ". show_indexes lists its indexes");
    }
    return found;
  }

  /** Other procedures take an index's name in this place, so users give one here too. */
  private static List<TableField> columnsNamed(Schema schema, Indexes indexes, String columnList) {
    try {
      return ColumnNames.parseList(schema, columnList);
    } catch (IllegalArgumentException unknown) {
      Index named =
          indexes.active().stream()
              .filter(index -> index.name().equalsIgnoreCase(columnList))
              .findFirst()
              .orElseThrow(() -> unknown);
      throw new IllegalArgumentException(
          named.name()
              + " is an index, and not a column. Give its columns: "
              + named.columns(schema).stream().map(TableField::sqlName).collect(joining(", ")),
          unknown);
    }
  }
}
