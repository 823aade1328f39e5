package com.benostreamdb.spark.api;

import java.io.Serializable;
import java.util.List;

/** The types that the engine stores. */
public sealed interface ColumnType extends Serializable {
  enum Primitive implements ColumnType {
    BOOLEAN,
    /** This and {@code SHORT} are only read, and only inside the nested columns of plain files. */
    BYTE,
    SHORT,
    INT,
    LONG,
    FLOAT,
    DOUBLE,
    DATE,
    TIME,
    TIMESTAMP,
    TIMESTAMP_NTZ,
    TIMESTAMP_NANOS,
    TIMESTAMP_NANOS_NTZ,
    STRING,
    /** Stored as 16 bytes, and read and written as text. */
    UUID,
    BINARY,
    VARIANT,
    VOID
  }

  record Decimal(int precision, int scale) implements ColumnType {}

  /** Binary values of one length. */
  record Fixed(int length) implements ColumnType {}

  record Spatial(boolean geography, String crs, int srid) implements ColumnType {}

  record Struct(List<Column> fields) implements ColumnType {}

  record ListOf(Column element) implements ColumnType {}

  record MapOf(Column key, Column value) implements ColumnType {}
}
