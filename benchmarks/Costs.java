/** Adds points to the plot that {@code plot_costs.py} draws. */
final class Costs {
  private Costs() {}

  static void add(Passages data, RemoteTables.Contender contender, String cost, double value) {
    if (data.rows() > RemoteTables.WARM_UP_ROWS) {
      Figures.append(
          "COSTS", data.folder().getFileName(), cost, contender.title, data.rows(), value);
    }
  }
}
