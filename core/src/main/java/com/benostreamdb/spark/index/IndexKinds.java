package com.benostreamdb.spark.index;

import com.benostreamdb.spark.config.KnownNames;
import java.util.Locale;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.TreeMap;

/** The algorithms that this release builds. */
final class IndexKinds {
  private static final Map<String, IndexKind> BY_ALGORITHM =
      new TreeMap<>(
          Map.of(
              ScalarIndex.BITMAP,
              new BitmapKind(ScalarIndex.BITMAP),
              ScalarIndex.COMPOSITE_BITMAP,
              new BitmapKind(ScalarIndex.COMPOSITE_BITMAP),
              ScalarIndex.BLOOM,
              new BloomKind(),
              ScalarIndex.JSON_PATH,
              new JsonPathKind(),
              Bm25Kind.ALGORITHM,
              new Bm25Kind(),
              SparseKind.ALGORITHM,
              new SparseKind(),
              CsrKind.ALGORITHM,
              new CsrKind()));

  static {
    HnswIndex.CODECS
        .keySet()
        .forEach(algorithm -> BY_ALGORITHM.put(algorithm, new HnswKind(algorithm)));
    ServiceLoader.load(IndexKind.Provided.class, IndexKinds.class.getClassLoader())
        .forEach(kind -> BY_ALGORITHM.put(kind.algorithm(), kind));
  }

  private IndexKinds() {}

  static IndexKind of(String algorithm) {
    IndexKind kind = BY_ALGORITHM.get(algorithm.toLowerCase(Locale.ROOT));
    if (kind == null) {
      throw KnownNames.unknown("index algorithm", algorithm, BY_ALGORITHM.keySet());
    }
    return kind;
  }

  static IndexKind of(Index index) {
    return of(index.algorithm());
  }
}
