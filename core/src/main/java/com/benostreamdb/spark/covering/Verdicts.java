package com.benostreamdb.spark.covering;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Why the planning of a query did or did not use each covering index. */
public final class Verdicts {
  /** Hyperspace's users know most of these names. */
  public enum Reason {
    APPLIED,
    ANOTHER_INDEX_APPLIED,
    COL_SCHEMA_MISMATCH,
    INDEX_DAMAGED,
    MISSING_REQUIRED_COL,
    NO_COMPATIBLE_JOIN_INDEX_PAIR,
    NO_FIRST_INDEXED_COL_COND,
    NOT_ALL_JOIN_COL_INDEXED,
    NOT_ELIGIBLE_JOIN,
    SOURCE_DATA_CHANGED,
    SOURCE_IS_CHEAPER,
    SOURCE_NEEDED
  }

  public record Verdict(
      String indexId, String index, String source, Reason reason, String detail) {}

  private static final ThreadLocal<Verdicts> LISTENER = new ThreadLocal<>();

  private final Set<Verdict> heard = new LinkedHashSet<>();

  /** Those of all that this thread plans meanwhile. */
  public static List<Verdict> during(Runnable planning) {
    Verdicts verdicts = new Verdicts();
    LISTENER.set(verdicts);
    try {
      planning.run();
    } finally {
      LISTENER.remove();
    }
    return List.copyOf(verdicts.heard);
  }

  static Optional<Verdicts> listener() {
    return Optional.ofNullable(LISTENER.get());
  }

  void refuse(Access access, CoveringIndex index, Reason reason, String detail) {
    heard.add(new Verdict(index.index().id(), index.name(), access.source(), reason, detail));
  }

  void use(Access access, CoveringIndex index) {
    refuse(access, index, Reason.APPLIED, "");
  }
}
