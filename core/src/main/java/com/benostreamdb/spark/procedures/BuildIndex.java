package com.benostreamdb.spark.procedures;

import com.benostreamdb.spark.index.IndexChange;
import com.benostreamdb.spark.index.Indexes;
import com.benostreamdb.spark.table.BenoStreamTable;
import java.util.List;

final class BuildIndex extends IndexProcedure {
  BuildIndex() {
    super(
        "build_index",
        "Indexes the rows that the table's indexes do not cover yet",
        Parameter.TABLE);
  }

  @Override
  List<IndexChange> change(BenoStreamTable table, Indexes indexes, Arguments arguments) {
    return indexes.active().stream().map(indexes::build).toList();
  }
}
