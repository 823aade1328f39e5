package com.benostreamdb.spark.api;

import java.io.Serializable;
import java.util.List;

/** The way from the root of a JSON document to one value. */
public record JsonPath(List<Step> steps) implements Serializable {
  public sealed interface Step extends Serializable {}

  public record Member(String name) implements Step {}

  public record Element(long index) implements Step {}
}
