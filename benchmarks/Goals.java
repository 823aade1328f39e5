/** Adds rows to the table that {@code benchmarks/run} prints last. */
final class Goals {
  private Goals() {}

  static void atLeast(double goal, String work, double ratio) {
    Figures.append("GOALS", work, "least", goal, ratio);
  }

  static void atMost(double goal, String work, double ratio) {
    Figures.append("GOALS", work, "most", goal, ratio);
  }
}
