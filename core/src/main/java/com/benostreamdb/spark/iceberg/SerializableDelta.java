package com.benostreamdb.spark.iceberg;

import com.benostreamdb.spark.api.Predicate;
import org.apache.iceberg.BaseRowDelta;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataOperations;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotChanges;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.exceptions.ValidationException;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.util.SnapshotUtil;

/** A change that commits only if the rows that its statement read are still as they were. */
public final class SerializableDelta extends BaseRowDelta {
  private final IcebergTable read;
  private final FilePruner readFiles;

  public SerializableDelta(IcebergTable read, Predicate filter) {
    super(read.location(), read.sameColumnOperations());
    this.read = read;
    this.readFiles = FilePruner.mayMatch(read, filter);
    Expression condition = readFiles.condition();
    read.snapshotId().ifPresent(this::validateFromSnapshot);
    conflictDetectionFilter(condition)
        .validateNoConflictingDataFiles()
        .validateNoConflictingDeleteFiles()
        .validateDeletedFiles();
  }

  /** Iceberg calls a change that only drops whole files an overwrite. */
  @Override
  protected String operation() {
    return addsDataFiles() ? super.operation() : DataOperations.DELETE;
  }

  /** Validation fails here, and so does the removal of a file that a compaction has rewritten. */
  @Override
  public Snapshot apply() {
    try {
      return super.apply();
    } catch (ValidationException e) {
      throw new WriteConflictException(read.location(), e);
    }
  }

  @Override
  protected void validate(TableMetadata base, Snapshot parent) {
    Long start = read.snapshotId().orElse(null);
    ValidationException.check(
        start == null
            || (parent != null
                && SnapshotUtil.isAncestorOf(parent.snapshotId(), start, base::snapshot)),
        "The table was replaced or rolled back");
    super.validate(base, parent);
    if (parent != null) {
      SnapshotUtil.ancestorsBetween(parent.snapshotId(), start, base::snapshot)
          .forEach(this::validateNoReadFileDropped);
    }
  }

  /** Iceberg looks only at the files that the change touches. A compaction drops no row. */
  private void validateNoReadFileDropped(Snapshot concurrent) {
    if (!DataOperations.REPLACE.equals(concurrent.operation())
        && !DataOperations.APPEND.equals(concurrent.operation())) {
      for (DataFile file :
          SnapshotChanges.builderFor(new BaseTable(ops(), read.location()))
              .snapshot(concurrent)
              .build()
              .removedDataFiles()) {
        ValidationException.check(
            !readFiles.keeps(file), "The file %s was dropped", file.location());
      }
    }
  }
}
