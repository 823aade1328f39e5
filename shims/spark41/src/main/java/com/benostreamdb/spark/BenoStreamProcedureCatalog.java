package com.benostreamdb.spark;

import com.benostreamdb.spark.catalog.WarehouseCatalog;
import com.benostreamdb.spark.procedures.Procedures;
import com.benostreamdb.spark.spark40.ProcedureAdapter;
import com.benostreamdb.spark.spark41.ConstrainedCatalog;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.ProcedureCatalog;
import org.apache.spark.sql.connector.catalog.procedures.UnboundProcedure;

/**
 * The catalog of tables, functions and procedures. One class of this name serves all 4.x, and 4.0
 * never calls the methods that 4.1 has added.
 */
public class BenoStreamProcedureCatalog extends WarehouseCatalog
    implements ProcedureCatalog, ConstrainedCatalog {
  @Override
  public UnboundProcedure loadProcedure(Identifier identifier) {
    return new ProcedureAdapter(this, Procedures.load(identifier));
  }

  @Override
  public Identifier[] listProcedures(String[] namespace) {
    return Procedures.in(namespace).stream()
        .map(procedure -> Identifier.of(new String[] {"system"}, procedure.name()))
        .toArray(Identifier[]::new);
  }
}
