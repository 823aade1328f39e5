import java.io.IOException;
import java.util.List;
import org.apache.iceberg.Table;
import org.apache.iceberg.hadoop.HadoopTables;
import org.apache.iceberg.types.Types;
import org.apache.spark.sql.SparkSession;

/** Indexes tables of Iceberg's own catalogs, and compares each query with Iceberg's own answer. */
public final class ForeignIceberg {
  private static final String SWITCH = "spark.benostream.index.foreign-tables";
  private static final String ROWS =
      "SELECT id, md5(string(id)) AS key, int(id % 4) AS p, array(float(id), 0F) AS v FROM range";

  private final SparkSession spark;
  private String table = "";

  private ForeignIceberg(SparkSession spark) {
    this.spark = spark;
  }

  public static void main(String[] arguments) throws IOException {
    System.setProperty(
        "spark.sql.extensions",
        "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions,"
            + System.getProperty("spark.sql.extensions"));
    String warehouse = System.getProperty("spark.sql.catalog.benostream.warehouse");
    try (SparkSession spark =
        SparkSession.builder()
            .config("spark.sql.catalog.ice", "org.apache.iceberg.spark.SparkCatalog")
            .config("spark.sql.catalog.ice.type", "hadoop")
            .config("spark.sql.catalog.ice.warehouse", warehouse + "-ice")
            .config(
                "spark.sql.catalog.spark_catalog", "org.apache.iceberg.spark.SparkSessionCatalog")
            .config("spark.sql.catalog.spark_catalog.type", "hadoop")
            .config("spark.sql.catalog.spark_catalog.warehouse", warehouse + "-session")
            .getOrCreate()) {
      ForeignIceberg check = new ForeignIceberg(spark);
      check.followsChanges("ice.db.t", 3);
      check.followsChanges("spark_catalog.default.t", 2);
      check.nestedFieldsOfAnEarlierSnapshot();
      check.uuidsTakeIndexes(warehouse + "-ice/db/uuids");
      check.ownIndexesSurviveIcebergsCleanUp();
      System.out.println("scenario passed");
    }
  }

  private void followsChanges(String name, int version) {
    table = name;
    run(
        "CREATE TABLE $t USING iceberg PARTITIONED BY (p) TBLPROPERTIES ('format-version' = '"
            + version
            + "', 'write.delete.mode' = 'merge-on-read') AS "
            + ROWS
            + "(100)");
    run("ALTER TABLE $t CREATE BRANCH early");
    run("ALTER TABLE $t CREATE TAG first");
    run("CALL benostream.system.add_index('$t', 'key', 'bitmap')");
    run("CALL benostream.system.add_index('$t', 'v', 'hnsw', map('metric', 'l2'))");
    String keys = " IN (md5('5'), md5('6'), md5('105'))";
    agree("SELECT * FROM $t WHERE key" + keys, "index=key_bitmap", 2);
    run("DELETE FROM $t WHERE key = md5('5')");
    run("INSERT INTO $t " + ROWS + "(100, 110)");
    agree("SELECT * FROM $t WHERE key" + keys, "index=key_bitmap", 2);
    agree("SELECT id FROM $t ORDER BY l2_distance(v, array(5.1, 0)) LIMIT 2", "index=v_hnsw", 2);
    agree("SELECT id FROM $t VERSION AS OF 'first' WHERE key" + keys, "index=key_bitmap", 2);
    agree("SELECT id FROM $t VERSION AS OF 'early' WHERE key" + keys, "index=none (", 2);
    agree("SELECT _spec_id FROM $t WHERE key" + keys, "index=none (", 2);
    run("ALTER TABLE $t RENAME COLUMN key TO renamed");
    run("UPDATE $t SET id = -id WHERE renamed" + keys);
    run(
        "MERGE INTO $t t USING (SELECT md5('6') AS k) s ON t.renamed = s.k WHEN MATCHED THEN"
            + " DELETE");
    List<String> files = run("SELECT file FROM $t.metadata_log_entries");
    run("CALL benostream.system.compact('$t')");
    expect(
        run("SELECT file FROM $t.metadata_log_entries").equals(files), "compact changed the table");
    agree("SELECT * FROM $t WHERE renamed" + keys, "index=key_bitmap", 1);
  }

  private void nestedFieldsOfAnEarlierSnapshot() {
    table = "ice.db.nested";
    run("CREATE TABLE $t USING iceberg AS SELECT 1 AS id, named_struct('a', 1) AS s");
    run("ALTER TABLE $t CREATE TAG first");
    run("CALL benostream.system.add_index('$t', 'id', 'bitmap')");
    run("ALTER TABLE $t RENAME COLUMN s.a TO old");
    run("ALTER TABLE $t ADD COLUMN s.a INT");
    agree("SELECT s.a FROM $t VERSION AS OF 'first' WHERE id = 1", "fields have changed", 1);
    agree("SELECT s FROM $t WHERE id = 1", "index=id_bitmap", 1);
  }

  private void uuidsTakeIndexes(String folder) {
    table = "ice.db.uuids";
    run("CREATE TABLE $t (id BIGINT) USING iceberg");
    Table stored = new HadoopTables(spark.sparkContext().hadoopConfiguration()).load(folder);
    stored.updateSchema().addColumn("u", Types.UUIDType.get()).commit();
    run("REFRESH TABLE $t");
    run(
        "INSERT INTO $t SELECT id, regexp_replace(md5(string(id)), '(.{8})(.{4})(.{4})(.{4})',"
            + " '$1-$2-$3-$4-') FROM range(100)");
    run("CALL benostream.system.add_index('$t', 'u', 'bitmap')");
    run("CALL benostream.system.add_index('$t', 'id', 'bitmap')");
    agree("SELECT * FROM $t WHERE id = 1", "index=id_bitmap", 1);
    String byUuid = "SELECT id FROM $t WHERE u = 'c4ca4238-a0b9-2382-0dcc-509a6f75849b'";
    expect(run("EXPLAIN " + byUuid).get(0).contains("index=u_bitmap"), "the index is not used");
    expect(run(byUuid).equals(List.of("[1]")), "the UUID is not found");
  }

  private void ownIndexesSurviveIcebergsCleanUp() {
    table = "benostream.default.own";
    run("CREATE TABLE $t AS " + ROWS + "(100)");
    run("CREATE INDEX i ON $t USING bitmap (key)");
    // The procedure refuses a recent time, but the action does not.
    Iterable<String> removed =
        org.apache.iceberg.spark.actions.SparkActions.get(spark)
            .deleteOrphanFiles(
                new HadoopTables(spark.sparkContext().hadoopConfiguration())
                    .load(
                        spark.conf().get("spark.sql.catalog.benostream.warehouse")
                            + "/default/own"))
            .olderThan(System.currentTimeMillis() + 60_000)
            .execute()
            .orphanFileLocations();
    expect(!String.join(" ", removed).contains("_indexes"), "Iceberg removed " + removed);
    expect(
        run("EXPLAIN SELECT id FROM $t WHERE key = 'a'").get(0).contains("index=i"),
        "the index is gone");
  }

  private void agree(String query, String plan, int rows) {
    String explained = run("EXPLAIN " + query).get(0);
    expect(explained.contains(plan), explained);
    List<String> ours = run(query);
    spark.conf().set(SWITCH, false);
    List<String> theirs = run(query);
    spark.conf().unset(SWITCH);
    expect(
        ours.equals(theirs) && ours.size() == rows,
        query + " gave " + ours + ", and Iceberg " + theirs);
  }

  private static void expect(boolean holds, String failure) {
    if (!holds) {
      throw new AssertionError(failure);
    }
  }

  private List<String> run(String statement) {
    return spark.sql(statement.replace("$t", table)).collectAsList().stream()
        .map(Object::toString)
        .sorted()
        .toList();
  }
}
