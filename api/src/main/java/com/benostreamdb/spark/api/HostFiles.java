package com.benostreamdb.spark.api;

/** A file system that the engine reaches through the JVM. */
public interface HostFiles extends Storage {
  /** The file appears on {@link #finish}. */
  interface Upload {
    void write(byte[] bytes);

    void finish();

    void abort();
  }

  /** The bytes of all the ranges, each of which is a start and an end. */
  byte[] read(String path, long[][] ranges);

  Upload create(String path);
}
