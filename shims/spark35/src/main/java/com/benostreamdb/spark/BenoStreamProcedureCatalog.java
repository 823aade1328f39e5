package com.benostreamdb.spark;

import com.benostreamdb.spark.catalog.FrontCatalog;

/**
 * The catalog of tables, functions and procedures. On Spark 3.5 the extension runs its procedures.
 */
public class BenoStreamProcedureCatalog extends FrontCatalog {}
