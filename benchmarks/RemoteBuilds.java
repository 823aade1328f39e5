import java.util.function.Consumer;
import java.util.function.LongSupplier;

/** Writes the contenders' tables to S3, and times the builds of their indexes. */
final class RemoteBuilds {
  private RemoteBuilds() {}

  static void header() {
    Markdown.header("Rows", "Our index", "Build", "Size", "Lance's", "Build", "Size");
  }

  /** With a graph, a text and a key index. */
  static void all(RemoteTables tables, Passages data, Consumer<String[]> report) {
    int rows = data.rows();
    String ours = tables.table(RemoteTables.Contender.OURS, rows);
    write(tables, data, ours);
    tables.spark.sql(
        "CREATE TABLE "
            + tables.table(RemoteTables.Contender.ICEBERG, rows)
            + " USING iceberg TBLPROPERTIES ('write.parquet.bloom-filter-enabled.column.key' ="
            + " 'true') AS SELECT * FROM source");
    for (RemoteTables.Search search : RemoteTables.Search.values()) {
      Built theirs = lanceIndex(tables, rows, search);
      report.accept(
          addIndex(tables, ours, search.column, search.ourIndex)
              .beside(theirs, rows, search.ourIndex, search.lanceIndex));
    }
  }

  /** Only Lance's table and ours with {@code ivf_rq}. */
  static void clustered(RemoteTables tables, Passages data, Consumer<String[]> report) {
    int rows = data.rows();
    RemoteTables.Search search = RemoteTables.Search.VECTOR;
    String table = tables.table(RemoteTables.Contender.CLUSTERED, rows);
    write(tables, data, table);
    Built theirs = lanceIndex(tables, rows, search);
    Built ours = addIndex(tables, table, search.column, "ivf_rq");
    report.accept(ours.beside(theirs, rows, "ivf_rq", search.lanceIndex));
    ours.plot(data, RemoteTables.Contender.CLUSTERED);
    theirs.plot(data, RemoteTables.Contender.LANCE);
    if (rows >= RemoteTables.LARGE_ROWS) {
      String work = "`ivf_rq` of " + Markdown.count(rows) + " rows on S3: ";
      double floats = (double) rows * Float.BYTES * data.query(0).vector().size();
      Goals.atMost(0.5, work + "our build / Lance's", ours.seconds() / theirs.seconds());
      Goals.atMost(1, work + "our size / Lance's", (double) ours.bytes() / (double) theirs.bytes());
      Goals.atMost(0.3, work + "our size / the floats'", (double) ours.bytes() / floats);
    }
  }

  private static void write(RemoteTables tables, Passages data, String ours) {
    data.read(tables.spark).createOrReplaceTempView("source");
    tables.spark.sql("CREATE TABLE " + ours + " AS SELECT * FROM source");
    tables.lance.call(
        "write", tables.table(RemoteTables.Contender.LANCE, data.rows()), data.rows());
  }

  private static Built lanceIndex(RemoteTables tables, int rows, RemoteTables.Search search) {
    String table = tables.table(RemoteTables.Contender.LANCE, rows);
    return Built.by(() -> tables.lance.call("index", table, search.column).get(0).getLong(0));
  }

  private static Built addIndex(RemoteTables tables, String table, String column, String kind) {
    String call =
        "CALL %s.system.add_index('passages', '%s', '%s')"
            .formatted(table.substring(0, table.indexOf('.')), column, kind);
    return Built.by(() -> tables.spark.sql(call).collectAsList().get(0).<Long>getAs("size_bytes"));
  }

  private record Built(double seconds, long bytes) {
    static Built by(LongSupplier build) {
      long start = System.nanoTime();
      long bytes = build.getAsLong();
      return new Built((System.nanoTime() - start) / 1e9, bytes);
    }

    void plot(Passages data, RemoteTables.Contender contender) {
      Costs.add(data, contender, "Build, seconds", seconds);
      Costs.add(data, contender, "Index, MB", (double) bytes / 1e6);
    }

    String[] beside(Built theirs, int rows, String ourKind, String theirKind) {
      return new String[] {
        Markdown.count(rows),
        "`" + ourKind + "`",
        Markdown.time(seconds),
        Markdown.bytes(bytes),
        "`" + theirKind + "`",
        Markdown.time(theirs.seconds()),
        Markdown.bytes(theirs.bytes())
      };
    }
  }
}
