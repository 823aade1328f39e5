package com.benostreamdb.spark.index;

import com.benostreamdb.spark.iceberg.IcebergTable;
import com.benostreamdb.spark.types.ColumnNames;
import com.fasterxml.jackson.databind.json.JsonMapper;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;

/** A table's indexes as rows. */
public final class IndexListing {
  public static final StructType COLUMNS =
      new StructType()
          .add("name", DataTypes.StringType, false)
          .add("columns", DataTypes.StringType, false)
          .add("algorithm", DataTypes.StringType, false)
          .add("state", DataTypes.StringType, false)
          .add("covered_files", DataTypes.LongType, false)
          .add("total_files", DataTypes.LongType, false)
          .add("size_bytes", DataTypes.LongType, false)
          .add("json", DataTypes.StringType, false);
  private static final JsonMapper JSON = new JsonMapper();

  private IndexListing() {}

  public static List<Row> of(IcebergTable table) {
    return new Indexes(table).all().stream().map(index -> describe(table, index)).toList();
  }

  private static Row describe(IcebergTable table, Index index) {
    long files = table.files().size();
    List<Object> values =
        new ArrayList<>(
            List.of(
                index.name(),
                ColumnNames.toList(index.columns(table.schema())),
                index.algorithm(),
                index.state().name(),
                files
                    - Coverage.of(index.usableSegments(), IndexKinds.of(index).rowsOf(index, table))
                        .incompleteFiles(),
                files,
                index.sizeBytes()));
    Map<String, Object> json = new LinkedHashMap<>();
    IntStream.range(0, values.size())
        .forEach(i -> json.put(COLUMNS.fieldNames()[i], values.get(i)));
    if (!index.includedIds().isEmpty()) {
      json.put("include", ColumnNames.toList(index.included(table.schema())));
    }
    json.put("segments", index.segments().size());
    json.put("options", index.options());
    json.put("learnt", index.learnt());
    values.add(JSON.valueToTree(json).toString());
    return RowFactory.create(values.toArray());
  }
}
