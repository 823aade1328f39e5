package com.benostreamdb.spark.api;

/**
 * A device that a driver offers.
 *
 * @param id its place in the driver's list, which no other program shares
 * @param pciAddress as {@code 0000:65:00.0}, or empty
 * @param uuid in hexadecimal, or empty
 */
public record GpuAdapter(
    int id, String name, Family family, Kind kind, String pciAddress, String uuid) {
  public enum Family {
    CUDA,
    ROCM,
    INTEL,
    METAL,
    OTHER
  }

  public enum Kind {
    DISCRETE,
    INTEGRATED,
    SOFTWARE
  }
}
