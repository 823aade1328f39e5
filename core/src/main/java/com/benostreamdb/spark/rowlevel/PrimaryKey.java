package com.benostreamdb.spark.rowlevel;

import static java.util.stream.Collectors.joining;

import com.benostreamdb.spark.api.Predicate;
import com.benostreamdb.spark.config.TableSettings;
import com.benostreamdb.spark.iceberg.IcebergTable;
import com.benostreamdb.spark.iceberg.LiveFile;
import com.benostreamdb.spark.index.Indexes;
import com.benostreamdb.spark.scan.FileRows;
import com.benostreamdb.spark.types.ColumnNames;
import com.benostreamdb.spark.types.SparkValues;
import com.benostreamdb.spark.types.TableField;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.iceberg.Schema;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;

/** The columns that identify a row. The table property {@code primary_key} lists them. */
public record PrimaryKey(List<TableField> columns) {
  public static Optional<PrimaryKey> of(Schema schema, Map<String, String> properties) {
    return Optional.ofNullable(properties.get(TableSettings.PRIMARY_KEY))
        .map(list -> parse(schema, list));
  }

  public static PrimaryKey parse(Schema schema, String list) {
    List<TableField> columns = ColumnNames.parseList(schema, list);
    if (columns.isEmpty() || Set.copyOf(columns).size() < columns.size()) {
      throw new IllegalArgumentException(
          "'" + list + "' is no primary key. List one or more columns, each of them once");
    }
    for (TableField column : columns) {
      if (!SparkValues.isPlain(column.field().type())) {
        throw new IllegalArgumentException(
            "The primary key cannot hold "
                + column.name()
                + ", which is "
                + column.sparkType().sql()
                + ". Use numbers, booleans, strings, binaries, dates or times");
      }
    }
    return new PrimaryKey(columns);
  }

  /** Indexes the table's key, if it has one. */
  public static void index(IcebergTable table) {
    of(table.schema(), table.properties())
        .ifPresent(key -> new Indexes(table).coverKey(key.columns));
  }

  public String toList() {
    return ColumnNames.toList(columns);
  }

  /** Runs a job, and fails unless the key is unique and not null in the files. */
  public void check(IcebergTable table, List<LiveFile> files) {
    if (files.isEmpty()) {
      return;
    }
    Dataset<Row> counts = keysIn(table, files).groupBy(aliases()).count();
    Column isBad =
        Arrays.stream(aliases())
            .map(Column::isNull)
            .reduce(functions.col("count").gt(1), Column::or);
    for (Row bad : counts.where(isBad).takeAsList(1)) {
      String value =
          IntStream.range(0, columns.size())
              .mapToObj(i -> bad.isNullAt(i) ? "NULL" : bad.get(i).toString())
              .collect(joining(", "));
      throw new IllegalArgumentException(
          "The primary key ("
              + toList()
              + ") has to be unique and not null, but ("
              + value
              + ") "
              + (bad.anyNull()
                  ? "holds a null"
                  : "is a duplicate, in " + bad.getLong(columns.size()) + " rows")
              + ". Correct or remove those rows");
    }
  }

  /** The snapshot's rows that have the key of an incoming row. */
  RowPositions rowsReplacedBy(IcebergTable snapshot, List<LiveFile> incoming) {
    if (snapshot.files().isEmpty()) {
      return new RowPositions();
    }
    Dataset<Row> stored =
        new FileRows(snapshot, snapshot.files(), Predicate.Constant.TRUE).toDataFrame();
    Dataset<Row> keys = keysIn(snapshot, incoming);
    Column same =
        IntStream.range(0, columns.size())
            .mapToObj(i -> stored.col(columns.get(i).sqlName()).equalTo(keys.col(alias(i))))
            .reduce(Column::and)
            .orElseThrow();
    return RowPositions.of(stored.join(keys, same, "left_semi"), snapshot.schema());
  }

  private Dataset<Row> keysIn(IcebergTable table, List<LiveFile> files) {
    return new FileRows(table, files, Predicate.Constant.TRUE)
        .toDataFrame()
        .select(
            IntStream.range(0, columns.size())
                .mapToObj(i -> functions.col(columns.get(i).sqlName()).as(alias(i)))
                .toArray(Column[]::new));
  }

  private Column[] aliases() {
    return IntStream.range(0, columns.size())
        .mapToObj(i -> functions.col(alias(i)))
        .toArray(Column[]::new);
  }

  private static String alias(int position) {
    return "key" + position;
  }
}
