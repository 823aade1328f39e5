package com.benostreamdb.spark.api;

import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/**
 * A lookup that finds at least the rows of a scan's filter.
 *
 * @param rest what is left of the filter where the lookup is exact
 */
public record IndexedFilter(Lookup lookup, @Nullable Predicate rest) implements Serializable {}
