package com.benostreamdb.spark.table;

import com.benostreamdb.spark.config.KnownNames;
import com.benostreamdb.spark.config.WriteOptions;
import com.benostreamdb.spark.iceberg.IcebergTable;
import com.benostreamdb.spark.rowlevel.PrimaryKey;
import com.benostreamdb.spark.rowlevel.RowChanges;
import com.benostreamdb.spark.scan.FilterTranslator;
import com.benostreamdb.spark.scan.QueryReads;
import com.benostreamdb.spark.write.TableWrite;
import com.benostreamdb.spark.write.WriteTarget;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.iceberg.DataFile;
import org.apache.spark.sql.connector.expressions.filter.Predicate;
import org.apache.spark.sql.connector.write.SupportsDynamicOverwrite;
import org.apache.spark.sql.connector.write.SupportsOverwriteV2;
import org.apache.spark.sql.connector.write.Write;
import org.apache.spark.sql.connector.write.WriteBuilder;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

/** Plans an append, an upsert or an overwrite. */
final class TableWriteBuilder implements SupportsOverwriteV2, SupportsDynamicOverwrite {
  private final RowChanges changes;
  private final boolean upsert;
  private String description;
  private Consumer<List<DataFile>> commit;

  TableWriteBuilder(IcebergTable loaded, CaseInsensitiveStringMap options) {
    changes = new RowChanges(QueryReads.latestOf(loaded), QueryReads.of(loaded));
    Optional<PrimaryKey> key = upsertKey(changes.table(), options);
    upsert = key.isPresent();
    description = upsert ? "upsert" : "append";
    commit = upsert ? added -> changes.upsert(key.orElseThrow(), added) : changes::append;
  }

  /** Checks a write's options, and gives the key if they ask for an upsert. */
  static Optional<PrimaryKey> upsertKey(IcebergTable table, CaseInsensitiveStringMap options) {
    KnownNames.checkOptions("write option", options, List.of(WriteOptions.UPSERT), List.of());
    if (!WriteOptions.UPSERT.from(options)) {
      return Optional.empty();
    }
    return Optional.of(
        PrimaryKey.of(table.schema(), table.properties())
            .orElseThrow(
                () ->
                    new IllegalArgumentException(
                        "An upsert needs a primary key, and the table at "
                            + table.location()
                            + " has none. Call set_primary_key first")));
  }

  @Override
  public boolean canOverwrite(Predicate[] conditions) {
    return new FilterTranslator(changes.table().schema()).translateAll(conditions).isPresent();
  }

  @Override
  public WriteBuilder overwrite(Predicate[] conditions) {
    var filter =
        new FilterTranslator(changes.table().schema()).translateAll(conditions).orElseThrow();
    return overwriting("overwrite", added -> changes.replaceMatches(filter, added));
  }

  @Override
  public WriteBuilder overwriteDynamicPartitions() {
    return overwriting("dynamic overwrite", changes::replacePartitions);
  }

  @Override
  public Write build() {
    return new TableWrite(WriteTarget.existing(changes.table()), description, commit);
  }

  private WriteBuilder overwriting(String kind, Consumer<List<DataFile>> replacement) {
    if (upsert) {
      throw new IllegalArgumentException(
          "An upsert cannot also overwrite. Use the mode append, or leave out the option upsert");
    }
    description = kind;
    commit = replacement;
    return this;
  }
}
