package com.benostreamdb.spark.api;

import java.io.Serializable;

/**
 * How hard an approximate search tries. Each algorithm reads its own settings.
 *
 * @param ef the size of HNSW's candidate list
 * @param recall the mean recall that a search of lists aims for
 * @param nprobes how many lists of each run it scans instead, or 0
 * @param heldOut the query is a stored vector that stands for a new one, so HNSW does not follow
 *     its own links
 */
public record Effort(int ef, double recall, int nprobes, boolean heldOut) implements Serializable {
  public Effort(int ef, double recall, int nprobes) {
    this(ef, recall, nprobes, /* heldOut= */ false);
  }

  public Effort holdingOut() {
    return new Effort(ef, recall, nprobes, /* heldOut= */ true);
  }
}
