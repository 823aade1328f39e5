package com.benostreamdb.spark.search;

import com.benostreamdb.spark.index.Index;
import java.util.Optional;
import java.util.stream.Stream;

/** The index that serves a search, or the reason why none does. */
public record IndexChoice(Optional<Index> index, String whyNone) {
  public static IndexChoice none(String reason) {
    return new IndexChoice(Optional.empty(), reason);
  }

  /** The oldest, so that a further index leaves the approximate answers of a query as they are. */
  public static IndexChoice firstOf(Stream<Index> indexes, String otherwise) {
    return new IndexChoice(indexes.min(Index.OLDEST_FIRST), otherwise);
  }

  public String describe() {
    return "index=" + index.map(Index::name).orElse("none (" + whyNone + ")");
  }
}
