package com.benostreamdb.spark.api;

import java.io.Serializable;

/** A column or nested field, identified in files by its Iceberg field id. */
public record Column(int id, String name, boolean nullable, ColumnType type)
    implements Serializable {}
