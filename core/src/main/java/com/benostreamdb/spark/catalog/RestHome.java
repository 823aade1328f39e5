package com.benostreamdb.spark.catalog;

import com.benostreamdb.spark.iceberg.Commits;
import com.benostreamdb.spark.iceberg.TableHome;
import com.benostreamdb.spark.storage.StoreAccess;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.CommitStateUnknownException;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.exceptions.RESTException;
import org.jspecify.annotations.Nullable;

/** A table of a REST catalog, and the credentials that the catalog vends for it. */
final class RestHome implements TableHome {
  private static final long MOST_MARGIN_MILLIS = 5 * 60_000;

  private final String catalog;
  private final Map<String, String> options;
  private final TableIdentifier name;
  private @Nullable TableOperations operations;
  private String folder = "";
  private Map<String, String> vended = Map.of();

  /** Zero if the credentials do not say when they expire. */
  private long renewAtMillis;

  RestHome(String catalog, Map<String, String> options, TableIdentifier name) {
    this.catalog = catalog;
    this.options = options;
    this.name = name;
  }

  @Override
  public Optional<TableMetadata> latest() {
    try {
      // Iceberg answers a name such as t.files with a metadata table.
      return RestConnection.to(catalog, options).loadTable(name) instanceof BaseTable table
          ? Optional.of(reach(table))
          : Optional.empty();
    } catch (NoSuchTableException absent) {
      return Optional.empty();
    }
  }

  /**
   * Makes the table's files reachable. Good credentials are kept, and with them their connections.
   */
  synchronized TableMetadata reach(Table table) {
    operations = ((HasTableOperations) table).operations();
    long now = System.currentTimeMillis();
    if (now >= renewAtMillis || !folder.equals(table.location())) {
      folder = table.location();
      vended = ((RestConnection.Files) table.io()).settingsFor(folder);
      renewAtMillis =
          vended.entrySet().stream()
              .filter(setting -> setting.getKey().contains("token-expires-at"))
              .map(setting -> Long.parseLong(setting.getValue()))
              .map(expiry -> expiry - Math.min(MOST_MARGIN_MILLIS, (expiry - now) / 2))
              .min(Long::compare)
              .orElse(0L);
    }
    StoreAccess.grant(folder, options, this::credentials);
    return operations.current();
  }

  private synchronized Map<String, String> credentials() {
    if (renewAtMillis > 0 && System.currentTimeMillis() >= renewAtMillis && latest().isEmpty()) {
      // A table that is still being created cannot be asked for new ones.
      renewAtMillis = 0;
    }
    return vended;
  }

  @Override
  public boolean commit(@Nullable TableMetadata base, TableMetadata next) {
    try {
      operations().commit(base, next);
    } catch (RESTException e) {
      if (!Commits.mayHaveLanded(e)) {
        throw e;
      } else if (!hasLanded(Objects.requireNonNull(base), next)) {
        throw new CommitStateUnknownException(e);
      }
    }
    return true;
  }

  private synchronized TableOperations operations() {
    return Objects.requireNonNull(operations);
  }

  /** Only a new snapshot can be recognised afterwards. */
  private boolean hasLanded(TableMetadata base, TableMetadata next) {
    Snapshot added = next.currentSnapshot();
    try {
      return added != null
          && base.snapshot(added.snapshotId()) == null
          && latest().map(table -> table.snapshot(added.snapshotId())).isPresent();
    } catch (RESTException unreachable) {
      return false;
    }
  }
}
