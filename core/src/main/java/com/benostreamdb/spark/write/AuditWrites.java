package com.benostreamdb.spark.write;

import com.benostreamdb.spark.iceberg.IcebergTable;
import java.util.List;
import org.apache.iceberg.TableProperties;
import org.apache.spark.sql.internal.SQLConf;

/** Iceberg's write-audit-publish keeps a write off the main branch, the only one that we write. */
public final class AuditWrites {
  private static final List<String> SETTINGS = List.of("spark.wap.branch", "spark.wap.id");

  private AuditWrites() {}

  /** Fails if the session asks for a write to this table to stay unpublished. */
  public static void refuse(IcebergTable table) {
    if (!table.metadata().propertyAsBoolean(TableProperties.WRITE_AUDIT_PUBLISH_ENABLED, false)) {
      return;
    }
    for (String setting : SETTINGS) {
      if (SQLConf.get().contains(setting)) {
        throw new UnsupportedOperationException(
            setting
                + " is set, and the table at "
                + table.location()
                + " has "
                + TableProperties.WRITE_AUDIT_PUBLISH_ENABLED
                + ". BenoStream writes only to the main branch, which would publish the change"
                + " before its audit. Write with Iceberg's own connector, or RESET "
                + setting);
      }
    }
  }
}
