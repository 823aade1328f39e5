package com.benostreamdb.spark.api;

/**
 * The native memory of a process.
 *
 * @param taskSlots how many tasks share the heap
 * @param mappedBytes how much of the mapped segments may stay resident between searches
 */
public record MemoryLimits(long heapBytes, int taskSlots, long mappedBytes) {
  public static final MemoryLimits NONE = new MemoryLimits(Long.MAX_VALUE, 1, Long.MAX_VALUE);
}
