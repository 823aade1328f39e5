package com.benostreamdb.spark.catalog;

/** Who created a table. */
enum Origin {
  /** This catalog. */
  CREATED,
  /** Another writer. The table was found in the warehouse, or registered. */
  ADOPTED,
  /** The log does not say. */
  UNKNOWN
}
