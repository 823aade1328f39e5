import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Indexes, searches and compacts real passages on a slow S3, beside Lance and Iceberg. */
public final class RemoteBenchmark {
  /** With them, Lance's recall is a little over 0.95 on a million passages. */
  private static final int LANCE_PROBES = 60;

  private RemoteBenchmark() {}

  /** Takes the passages' folder, and then the numbers of rows. */
  public static void main(String[] arguments) throws Exception {
    Path folder = Path.of(arguments[0]);
    List<Integer> sizes = Sizes.from(arguments, 1, 100_000, 1_000_000);
    List<Passages> sets = new ArrayList<>();
    for (int rows : sizes) {
      Race.require(rows > RemoteTables.WARM_UP_ROWS, "A size has to be above the warm-up's 2,000");
      sets.add(Passages.prepare(folder, rows));
    }
    Passages warmUp = Passages.prepare(folder, RemoteTables.WARM_UP_ROWS);
    int port = S3Server.start(Path.of(System.getProperty("spark.sql.warehouse.dir") + "-s3"));
    try (RemoteTables tables = new RemoteTables(folder, port)) {
      RemoteBuilds.all(tables, warmUp, row -> {});
      RemoteBuilds.header();
      for (Passages data : sets) {
        RemoteBuilds.all(tables, data, Markdown::row);
      }

      RemoteQueries.header();
      for (RemoteTables.Search search : RemoteTables.Search.values()) {
        String contenders =
            switch (search) {
              case VECTOR -> "OURS,LANCE,ICEBERG";
              case TEXT -> "OURS,LANCE";
              case KEY -> "OURS,LANCE,ICEBERG";
            };
        List<Object> forked =
            new ArrayList<>(List.of(folder, port, search, contenders, LANCE_PROBES));
        forked.addAll(sizes);
        Fork.run(RemoteQueries.class, forked);
      }

      new RemoteCompaction(tables).run(warmUp, sets);
    }
  }
}
