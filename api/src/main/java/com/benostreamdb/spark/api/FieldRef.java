package com.benostreamdb.spark.api;

import java.io.Serializable;
import java.util.List;

/** A column at the top level or inside structs, whose ids are {@code parents}, outermost first. */
public record FieldRef(List<Integer> parents, Column column) implements Serializable {}
