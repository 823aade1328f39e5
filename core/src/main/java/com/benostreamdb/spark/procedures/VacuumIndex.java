package com.benostreamdb.spark.procedures;

import com.benostreamdb.spark.index.IndexChange;
import com.benostreamdb.spark.index.Indexes;
import com.benostreamdb.spark.table.BenoStreamTable;
import java.util.List;

final class VacuumIndex extends IndexProcedure {
  private static final Parameter NAME = Parameter.required("name");

  VacuumIndex() {
    super("vacuum_index", "Deletes the files of a dropped index", Parameter.TABLE, NAME);
  }

  @Override
  List<IndexChange> change(BenoStreamTable table, Indexes indexes, Arguments arguments) {
    return indexes.vacuum(arguments.text(NAME));
  }
}
