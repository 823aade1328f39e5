package com.benostreamdb.spark.api;

import java.util.Map;

/** How to reach one bucket. The options have the names of Rust's {@code object_store}. */
public record StoreSettings(
    Provider provider,
    String bucket,
    Map<String, String> options,
    int maxRetries,
    long retryMillis) {
  public enum Provider {
    S3,
    GCS,
    AZURE
  }

  /** The options hold secrets. */
  @Override
  public String toString() {
    return provider + " bucket " + bucket;
  }
}
