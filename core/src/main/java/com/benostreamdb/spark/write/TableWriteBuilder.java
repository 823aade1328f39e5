package com.benostreamdb.spark.write;

import com.benostreamdb.spark.config.KnownNames;
import java.util.List;
import org.apache.spark.sql.connector.write.SupportsTruncate;
import org.apache.spark.sql.connector.write.Write;
import org.apache.spark.sql.connector.write.WriteBuilder;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

/** Plans an append, or an overwrite of all rows. */
public final class TableWriteBuilder implements SupportsTruncate {
  private final WriteTarget target;
  private boolean overwrite;

  public TableWriteBuilder(WriteTarget target, CaseInsensitiveStringMap options) {
    KnownNames.checkOptions("write option", options, List.of());
    this.target = target;
  }

  @Override
  public WriteBuilder truncate() {
    overwrite = true;
    return this;
  }

  @Override
  public Write build() {
    return new TableWrite(target, overwrite);
  }
}
