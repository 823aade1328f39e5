package com.benostreamdb.spark.gpu;

import com.benostreamdb.spark.api.GpuGrant;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The device that one task is bound to. */
public final class GpuContext {
  static final String CPU = "CPU";
  static final String SOFTWARE = "software adapter";
  static final String OTHER_GPU = "other GPU";
  private static final Logger LOG = LoggerFactory.getLogger(GpuContext.class);

  private final String device;
  private final String source;
  private final @Nullable GpuGrant grant;
  private volatile boolean hasFailed;

  GpuContext(String device, String source, @Nullable GpuGrant grant) {
    this.device = device;
    this.source = source;
    this.grant = grant;
  }

  static String gpu(int number) {
    return "GPU " + number;
  }

  /**
   * {@code CPU}, {@code GPU} and its physical number, {@code other GPU} or {@code software
   * adapter}.
   */
  public String device() {
    return device;
  }

  /** What has decided. */
  public String source() {
    return source;
  }

  /** Null for the CPU, and for the rest of a task whose device has failed. */
  @Nullable GpuGrant grant() {
    return hasFailed ? null : grant;
  }

  void fail(String cause) {
    hasFailed = true;
    LOG.warn(
        "BenoStream cannot go on with its device, {}: {}. The task finishes on the CPU",
        device,
        cause);
  }

  @Override
  public String toString() {
    return device + ", by " + source;
  }
}
