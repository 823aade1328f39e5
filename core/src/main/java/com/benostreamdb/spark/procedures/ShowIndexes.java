package com.benostreamdb.spark.procedures;

import static java.util.stream.Collectors.joining;

import com.benostreamdb.spark.iceberg.IcebergTable;
import com.benostreamdb.spark.index.Coverage;
import com.benostreamdb.spark.index.Index;
import com.benostreamdb.spark.index.Indexes;
import com.benostreamdb.spark.table.SqlNames;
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

final class ShowIndexes extends Procedure {
  private static final JsonMapper JSON = new JsonMapper();
  private static final StructType RESULT =
      new StructType()
          .add("name", DataTypes.StringType, false)
          .add("columns", DataTypes.StringType, false)
          .add("algorithm", DataTypes.StringType, false)
          .add("state", DataTypes.StringType, false)
          .add("covered_files", DataTypes.LongType, false)
          .add("total_files", DataTypes.LongType, false)
          .add("size_bytes", DataTypes.LongType, false)
          .add("json", DataTypes.StringType, false);

  ShowIndexes(String name) {
    super(
        name,
        "Lists a table's indexes and how much of it each covers",
        List.of(Parameter.TABLE),
        RESULT);
  }

  @Override
  List<Row> run(Arguments arguments) {
    IcebergTable table = arguments.table().iceberg();
    return new Indexes(table).all().stream().map(index -> describe(table, index)).toList();
  }

  private static Row describe(IcebergTable table, Index index) {
    long files = table.dataFiles().size();
    List<Object> values =
        new ArrayList<>(
            List.of(
                index.name(),
                index.columns(table.schema()).stream()
                    .map(column -> SqlNames.quote(column.names()))
                    .collect(joining(",")),
                index.algorithm(),
                index.state().name(),
                files - Coverage.of(index.segments(), table.dataFiles()).incompleteFiles(),
                files,
                index.sizeBytes()));
    Map<String, Object> json = new LinkedHashMap<>();
    IntStream.range(0, values.size()).forEach(i -> json.put(RESULT.fieldNames()[i], values.get(i)));
    json.put("segments", index.segments().size());
    json.put("options", index.options());
    json.put("learnt", index.learnt());
    values.add(JSON.valueToTree(json).toString());
    return RowFactory.create(values.toArray());
  }
}
