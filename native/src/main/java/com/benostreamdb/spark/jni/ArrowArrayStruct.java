package com.benostreamdb.spark.jni;

/** The field offsets of the C Data Interface's {@code ArrowArray} on a 64-bit platform. */
final class ArrowArrayStruct {
  static final int LENGTH = 0;
  static final int NULL_COUNT = 8;
  static final int OFFSET = 16;
  static final int BUFFER_COUNT = 24;
  static final int CHILD_COUNT = 32;
  static final int BUFFERS = 40;
  static final int CHILDREN = 48;
  static final int RELEASE = 64;
  static final int PRIVATE_DATA = 72;
  static final int BYTES = 80;

  private ArrowArrayStruct() {}
}
