package com.benostreamdb.spark.foreign;

import static java.util.Objects.requireNonNull;

import com.benostreamdb.spark.config.SqlNames;
import com.benostreamdb.spark.types.IcebergTypes;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.apache.spark.sql.types.ByteType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.ShortType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** Gives field ids to the columns of plain files, by their names. A known name keeps its id. */
final class ColumnNumbering {
  private ColumnNumbering() {}

  static ForeignColumns columns(StructType wanted, Map<String, Integer> known) {
    return number(wanted, new HashMap<>(known));
  }

  /** The known ids, and new ones for the other fields. */
  static Map<String, Integer> ids(StructType wanted, Map<String, Integer> known) {
    Map<String, Integer> ids = new HashMap<>(known);
    number(wanted, ids);
    return ids;
  }

  /** Adds the fields that are new to {@code fieldIds}. */
  private static ForeignColumns number(StructType wanted, Map<String, Integer> fieldIds) {
    ForeignColumns columns = new ForeignColumns();
    Map<String, String> namesByKey = new HashMap<>();
    for (StructField column : wanted.fields()) {
      String key = SqlNames.quote(List.of(column.name().toLowerCase(Locale.ROOT)));
      String twin = namesByKey.put(key, column.name());
      if (twin != null) {
        throw new IllegalArgumentException(
            "The columns "
                + twin
                + " and "
                + column.name()
                + " differ only in case, which an index cannot tell apart. Read the files with a"
                + " schema that has one of them");
      }
      Optional<Type> type = engineType(column);
      if (type.isEmpty()) {
        columns.refuse(
            idOf(key, fieldIds), column.name(), ForeignColumns.unsupported(column.dataType()));
      } else {
        Map<Integer, String> names =
            TypeUtil.indexNameById(
                Types.StructType.of(Types.NestedField.optional(0, key, type.get())));
        columns.add(
            Types.NestedField.optional(
                idOf(key, fieldIds),
                column.name(),
                TypeUtil.assignIds(
                    type.get(),
                    id -> idOf(requireNonNull(names.get(id)).toLowerCase(Locale.ROOT), fieldIds))));
      }
    }
    return columns;
  }

  private static Optional<Type> engineType(StructField column) {
    DataType type = column.dataType();
    if (type instanceof ByteType || type instanceof ShortType) {
      return Optional.of(Types.IntegerType.get());
    }
    try {
      return Optional.of(IcebergTypes.typeOf(column.name(), type.asNullable()))
          .filter(stored -> ForeignColumns.reads(stored, type));
    } catch (UnsupportedOperationException e) {
      return Optional.empty();
    }
  }

  private static int idOf(String name, Map<String, Integer> fieldIds) {
    fieldIds.putIfAbsent(name, fieldIds.size() + 1);
    return requireNonNull(fieldIds.get(name));
  }
}
