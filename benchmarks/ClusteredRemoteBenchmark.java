import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

/** Builds and searches {@code ivf_rq} on a slow S3, beside Lance at the same recall. */
public final class ClusteredRemoteBenchmark {
  private static final List<Integer> PROBES =
      List.of(2, 3, 4, 6, 8, 12, 16, 24, 32, 40, 48, 60, 80, 120);

  private ClusteredRemoteBenchmark() {}

  /** Takes the folder of the passages or the descriptors, and then the numbers of rows. */
  public static void main(String[] arguments) throws Exception {
    Path folder = Path.of(arguments[0]);
    int port = S3Server.start(Path.of(System.getProperty("spark.sql.warehouse.dir") + "-s3"));
    try (RemoteTables tables = new RemoteTables(folder, port)) {
      RemoteBuilds.clustered(
          tables, Passages.prepare(folder, RemoteTables.WARM_UP_ROWS), row -> {});
      for (int rows : Sizes.from(arguments, 1)) {
        Passages data = Passages.prepare(folder, rows);
        tables.proxy.delays = true;
        RemoteBuilds.header();
        RemoteBuilds.clustered(tables, data, Markdown::row);

        tables.proxy.delays = false;
        int probes =
            PROBES.stream()
                .filter(count -> lanceRecall(tables, data, count) >= RemoteTables.RECALL)
                .findFirst()
                .orElseThrow();
        System.out.println("\nLance probes " + probes + " partitions.");
        RemoteQueries.header();
        Fork.run(
            RemoteQueries.class,
            List.of(folder, port, RemoteTables.Search.VECTOR, "CLUSTERED,LANCE", probes, rows));
      }
    }
  }

  private static double lanceRecall(RemoteTables tables, Passages data, int probes) {
    tables.lance.call("probe", probes);
    return IntStream.rangeClosed(0, RemoteQueries.TURNS)
        .mapToDouble(
            turn ->
                data.query(turn)
                    .recall(
                        tables.find(
                            RemoteTables.Contender.LANCE, RemoteTables.Search.VECTOR, data, turn),
                        Set.of()))
        .average()
        .orElseThrow();
  }
}
