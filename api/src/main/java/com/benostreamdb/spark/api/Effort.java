package com.benostreamdb.spark.api;

import java.io.Serializable;

/**
 * How hard an approximate search tries. Each algorithm reads its own settings.
 *
 * @param ef the size of HNSW's candidate list
 * @param recall the mean recall that a search of lists aims for
 * @param nprobes how many lists of each run it scans instead, or 0
 */
public record Effort(int ef, double recall, int nprobes) implements Serializable {}
