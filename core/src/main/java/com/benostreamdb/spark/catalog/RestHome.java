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
  private long expiresAtMillis;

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
      expiresAtMillis =
          vended.entrySet().stream()
              .filter(setting -> setting.getKey().contains("token-expires-at"))
              .map(setting -> Long.parseLong(setting.getValue()))
              .min(Long::compare)
              .orElse(0L);
      renewAtMillis =
          expiresAtMillis - Math.min(MOST_MARGIN_MILLIS, Math.max(0, expiresAtMillis - now) / 2);
    }
    StoreAccess.grant(folder, options, this::credentials);
    return operations.current();
  }

  private synchronized Map<String, String> credentials() {
    long now = System.currentTimeMillis();
    try {
      if (renewAtMillis > 0 && now >= renewAtMillis && latest().isEmpty()) {
        // A table that is still being created cannot be asked for new ones.
        renewAtMillis = 0;
      }
    } catch (RESTException unreachable) {
      if (now >= expiresAtMillis) {
        throw unreachable;
      }
      renewAtMillis = now + (expiresAtMillis - now) / 2;
    }
    return vended;
  }

  @Override
  public boolean commit(@Nullable TableMetadata base, TableMetadata next) {
    try {
      operations().commit(base, next);
    } catch (CommitStateUnknownException e) {
      if (!hasLanded(Objects.requireNonNull(base), next)) {
        throw e;
      }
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
