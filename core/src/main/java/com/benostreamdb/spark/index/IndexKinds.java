package com.benostreamdb.spark.index;

import com.benostreamdb.spark.config.KnownNames;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;

/** The algorithms that this release builds. */
final class IndexKinds {
  private static final Map<String, IndexKind> BY_ALGORITHM =
      new TreeMap<>(Map.of(HnswIndex.ALGORITHM, new HnswKind()));

  private IndexKinds() {}

  static IndexKind of(String algorithm) {
    IndexKind kind = BY_ALGORITHM.get(algorithm.toLowerCase(Locale.ROOT));
    if (kind == null) {
      throw KnownNames.unknown("index algorithm", algorithm, BY_ALGORITHM.keySet());
    }
    return kind;
  }
}
