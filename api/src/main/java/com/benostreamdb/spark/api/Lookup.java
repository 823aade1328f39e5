package com.benostreamdb.spark.api;

import java.io.Serializable;
import java.util.List;

/** Finds rows through scalar indexes. It finds all rows that its segments do not cover. */
public sealed interface Lookup extends Serializable {
  record All(List<Lookup> operands) implements Lookup {}

  record Any(List<Lookup> operands) implements Lookup {}

  record Probe(KeyTest test, List<SegmentSearch> segments) implements Lookup {}
}
