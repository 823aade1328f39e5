package com.benostreamdb.spark.sql.procedures;

import com.benostreamdb.spark.index.Index;
import com.benostreamdb.spark.index.IndexChange;
import com.benostreamdb.spark.index.Indexes;
import java.util.List;

final class RebuildIndex extends IndexProcedure {
  private static final Parameter COLUMN = Parameter.optional("column", null);

  RebuildIndex() {
    super(
        "rebuild_index",
        "Builds indexes afresh; the old ones serve until then",
        Parameter.TABLE,
        COLUMN);
  }

  @Override
  List<IndexChange> change(NamedTable table, Indexes indexes, Arguments arguments) {
    return arguments
        .optionalText(COLUMN)
        .map(column -> indexesOn(table, indexes, column, Index::hasKnownKind))
        .orElseGet(indexes::maintained)
        .stream()
        .map(indexes::rebuild)
        .toList();
  }
}
