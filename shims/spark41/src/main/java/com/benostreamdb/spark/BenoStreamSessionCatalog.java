package com.benostreamdb.spark;

import com.benostreamdb.spark.catalog.SessionTables;
import com.benostreamdb.spark.spark41.ConstrainedCatalog;

/** For {@code spark.sql.catalog.spark_catalog}: lets it hold tables {@code USING benostream}. */
public class BenoStreamSessionCatalog extends SessionTables implements ConstrainedCatalog {}
