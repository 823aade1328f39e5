package com.benostreamdb.spark.api;

import java.util.List;
import java.io.Serializable;
/** A column at the top level or inside structs, whose ids are {@code parents}, outermost first. */
public record FieldRef(List<Integer> parents, Column column) implements Serializable {}
