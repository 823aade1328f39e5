package com.benostreamdb.spark.jni;

import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;

/** The root of all Arrow memory on this side, kept apart from Spark's own allocator. */
final class ArrowMemory {
  static final BufferAllocator ROOT = new RootAllocator();

  private ArrowMemory() {}
}
