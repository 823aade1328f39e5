package com.benostreamdb.spark.procedures;

import com.benostreamdb.spark.iceberg.IcebergTable;
import com.benostreamdb.spark.path.PathTables;
import com.benostreamdb.spark.rowlevel.PrimaryKey;
import com.benostreamdb.spark.table.BenoStreamTable;
import java.util.List;
import org.apache.iceberg.util.SnapshotUtil;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;

final class RollbackToSnapshot extends ReportingProcedure {
  private static final Parameter SNAPSHOT_ID =
      new Parameter("snapshot_id", DataTypes.LongType, true, null);

  RollbackToSnapshot() {
    super(
        "rollback_to_snapshot",
        "Makes an ancestor of the current snapshot current again",
        List.of(Parameter.TABLE, SNAPSHOT_ID),
        new StructType()
            .add("previous_snapshot_id", DataTypes.LongType, false)
            .add("current_snapshot_id", DataTypes.LongType, false));
  }

  @Override
  List<Row> run(Arguments arguments) {
    BenoStreamTable table = arguments.tableToMaintain();
    IcebergTable before = table.iceberg();
    long id =
        arguments.value(SNAPSHOT_ID, Long.class).orElseThrow(() -> Arguments.isNull(SNAPSHOT_ID));
    if (before.isForeign()) {
      throw new UnsupportedOperationException(
          table.name()
              + " is a foreign table, which BenoStream never changes. Roll it back with its own"
              + " connector; its indexes follow");
    }
    if (!SnapshotUtil.currentAncestorIds(before.forUpdate()).contains(id)) {
      throw new IllegalArgumentException(
          "The snapshot "
              + id
              + " is no ancestor of the current one of "
              + table.name()
              + ". Its history table marks those that are");
    }
    // REPLACE starts a new line of snapshots, so an ancestor's files fit the current columns.
    IcebergTable earlier = before.at(before.metadata().snapshot(id), before.schema());
    // The key may be younger than the snapshot.
    PrimaryKey.enforcedIn(before).ifPresent(key -> key.check(earlier, earlier.files()));
    before.forUpdate().manageSnapshots().rollbackTo(id).commit();
    if (!PathTables.isPath(arguments.text(Parameter.TABLE))) {
      SparkSession.active().catalog().refreshTable(table.name());
    }
    return List.of(RowFactory.create(before.snapshotId().orElseThrow(), id));
  }
}
