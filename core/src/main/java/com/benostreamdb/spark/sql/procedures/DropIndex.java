package com.benostreamdb.spark.sql.procedures;

import com.benostreamdb.spark.index.Index;
import com.benostreamdb.spark.index.IndexChange;
import com.benostreamdb.spark.index.Indexes;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

final class DropIndex extends IndexProcedure {
  private static final Parameter COLUMN = Parameter.required("column");
  private static final Parameter ALGORITHM = Parameter.optional("algorithm", null);

  DropIndex() {
    super(
        "drop_index",
        "Drops a column's indexes, keeping their files for restore_index",
        Parameter.TABLE,
        COLUMN,
        ALGORITHM);
  }

  @Override
  List<IndexChange> change(NamedTable table, Indexes indexes, Arguments arguments) {
    Optional<String> algorithm =
        arguments.optionalText(ALGORITHM).map(name -> name.toLowerCase(Locale.ROOT));
    // An index of a later release's kind can be dropped too.
    algorithm
        .filter(name -> indexes.active().stream().map(Index::algorithm).noneMatch(name::equals))
        .ifPresent(Indexes::checkAlgorithm);
    return indexes.drop(
        indexesOn(
            table,
            indexes,
            arguments.text(COLUMN),
            index -> algorithm.map(index.algorithm()::equals).orElse(true)));
  }
}
