package com.benostreamdb.spark.iceberg;

import com.benostreamdb.spark.config.TableSettings;
import java.util.Map;
import java.util.Optional;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;

/** Where the versions of a table's metadata are kept. */
public interface TableHome {
  Optional<TableMetadata> latest();

  /** Returns false, or throws {@code CommitFailedException}, if another writer came first. */
  boolean commit(@Nullable TableMetadata base, TableMetadata next);

  /** Frees the room of the versions that are more than {@code kept} before this one. */
  default void shrinkBefore(TableMetadata version, int kept) {}

  /** Refuses the table properties that cannot be honoured here. */
  default void validate(Map<String, String> properties) {
    TableSettings.validate(properties);
  }

  /** Whether the table's folder alone says which version is current. */
  default boolean isInFolder() {
    return false;
  }
}
