import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.commons.codec.digest.DigestUtils;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** One JVM's clients of the three contenders' tables on S3, which all go through its proxy. */
final class RemoteTables implements AutoCloseable {
  /** The tables that warm a process up. */
  static final int WARM_UP_ROWS = 2_000;

  /** The goals of {@code ivf_rq} are for tables of this size and more. */
  static final int LARGE_ROWS = 1_000_000;

  static final double RECALL = 0.95;

  enum Contender {
    OURS("BenoStream"),
    /** The same rows with only an {@code ivf_rq} index. */
    CLUSTERED("BenoStream, `ivf_rq`"),
    LANCE("Lance"),
    ICEBERG("Iceberg");

    final String title;

    Contender(String title) {
      this.title = title;
    }
  }

  /** A query, with the column that it searches and what serves it. */
  enum Search {
    VECTOR("Top 10", "embedding", "hnsw", "IVF_RQ"),
    TEXT("Text", "text", "bm25", "INVERTED"),
    KEY("Key", "key", "bitmap", "BTREE");

    final String title;
    final String column;
    final String ourIndex;
    final String lanceIndex;

    Search(String title, String column, String ourIndex, String lanceIndex) {
      this.title = title;
      this.column = column;
      this.ourIndex = ourIndex;
      this.lanceIndex = lanceIndex;
    }
  }

  final SparkSession spark = KeyedTable.sessionWithPeers();
  final SlowProxy proxy;
  final LanceProcess lance;

  RemoteTables(Path passages, int port) throws IOException {
    proxy = new SlowProxy(port);
    lance = new LanceProcess(Passages.parquetIn(passages), proxy.endpoint());
    // Or our extension would plan the searches of Iceberg's tables.
    spark.conf().set("spark.benostream.index.foreign-tables", false);
    spark.conf().set("spark.benostream.search.recall", Double.toString(RECALL));
    // Its catalog is a local file, so that only the table's own files cost Iceberg requests.
    addCatalog(
        "ice_s3",
        "org.apache.iceberg.spark.SparkCatalog",
        Map.of(
            "type",
            "jdbc",
            "uri",
            "jdbc:sqlite:" + System.getProperty("spark.sql.warehouse.dir") + "-catalog.db",
            "warehouse",
            S3Server.BUCKET + "iceberg",
            "io-impl",
            "org.apache.iceberg.aws.s3.S3FileIO",
            "s3.endpoint",
            proxy.endpoint(),
            "s3.path-style-access",
            "true",
            "client.region",
            "us-east-1",
            "s3.access-key-id",
            S3Server.KEY,
            "s3.secret-access-key",
            S3Server.SECRET));
  }

  private void addCatalog(String name, String type, Map<String, String> options) {
    spark.conf().set("spark.sql.catalog." + name, type);
    options.forEach(
        (key, value) -> spark.conf().set("spark.sql.catalog." + name + "." + key, value));
  }

  /** Each size has a catalog of its own, so that a cold query has not seen that either. */
  String ourCatalog(int rows) {
    return catalog("ours_" + rows);
  }

  private String catalog(String name) {
    if (!spark.conf().contains("spark.sql.catalog." + name)) {
      addCatalog(
          name,
          "com.benostreamdb.spark.BenoStreamProcedureCatalog",
          Map.of(
              "warehouse",
              S3Server.BUCKET + name,
              "storage.endpoint",
              proxy.endpoint(),
              "storage.region",
              "us-east-1",
              "storage.access_key_id",
              S3Server.KEY,
              "storage.secret_access_key",
              S3Server.SECRET));
    }
    return name;
  }

  String table(Contender contender, int rows) {
    return switch (contender) {
      case OURS -> ourCatalog(rows) + ".default.passages";
      case CLUSTERED -> catalog("clustered_" + rows) + ".default.passages";
      case LANCE -> S3Server.BUCKET + "lance_" + rows;
      case ICEBERG -> "ice_s3.db.passages_" + rows;
    };
  }

  /** Calls a procedure of ours. */
  List<Row> call(int rows, String procedure) {
    return spark.sql("CALL " + ourCatalog(rows) + ".system." + procedure).collectAsList();
  }

  /** The id and the text of the rows that are found. Each turn has another query. */
  List<Row> find(Contender contender, Search search, Passages data, int turn) {
    String table = table(contender, data.rows());
    Passages.Query query = data.query(turn);
    String key = DigestUtils.md5Hex(Long.toString((turn + 1) * 104_729L % data.rows()));
    if (contender == Contender.LANCE) {
      Object wanted =
          switch (search) {
            case VECTOR -> query.vector();
            case TEXT -> query.words();
            case KEY -> key;
          };
      return lance.call(search.column, table, wanted);
    }
    String statement =
        switch (search) {
          case VECTOR -> query.top10(table);
          case TEXT ->
              "SELECT id, text FROM text_search('%s', 'text', '%s', %d)"
                  .formatted(table, query.words(), Passages.K);
          case KEY -> "SELECT id, text FROM %s WHERE key = '%s'".formatted(table, key);
        };
    return spark.sql(statement).collectAsList();
  }

  @Override
  public void close() throws IOException {
    lance.close();
    spark.stop();
    proxy.close();
  }
}
