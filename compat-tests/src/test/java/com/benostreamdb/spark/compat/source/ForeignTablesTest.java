package com.benostreamdb.spark.compat.source;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.benostreamdb.spark.compat.support.RandomFilters;
import com.benostreamdb.spark.compat.support.ScanWatcher;
import com.benostreamdb.spark.compat.support.SparkSuite;
import com.benostreamdb.spark.compat.support.TestSpark;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ForeignTablesTest extends SparkSuite {
  @TempDir Path root;
  private Path folder;
  private String table;

  @BeforeEach
  void nameTheTable() {
    folder = root.resolve("my data %20é");
    table = "spark_catalog.default.f_" + namespace;
  }

  private void create(String clauses, String query) {
    sql(
        "CREATE TABLE "
            + table
            + " USING parquet "
            + clauses
            + " LOCATION '"
            + folder
            + "' AS "
            + query);
  }

  private void index(String column, String algorithm) {
    call("add_index('" + table + "', '" + column + "', '" + algorithm + "')");
  }

  /** The query gives Spark's own rows, and its plan says this. */
  private void assertAgrees(String query, String plan) {
    assertThat(explain(query)).contains(plan);
    List<String> ours = printed(query);
    spark.conf().set("spark.benostream.index.foreign-tables", false);
    assertThat(explain(query)).doesNotContain("index=");
    assertThat(ours).as(query).isNotEmpty().containsExactlyInAnyOrderElementsOf(printed(query));
    spark.conf().unset("spark.benostream.index.foreign-tables");
  }

  private List<String> printed(String query) {
    return sql("SELECT to_json(struct(*)) FROM (" + query + ")");
  }

  private Map<Path, Object> sourceFiles() throws IOException {
    Map<Path, Object> files = new TreeMap<>();
    for (Path file : filesUnder(root, "")) {
      files.put(file, Files.getLastModifiedTime(file));
    }
    return files;
  }

  @Test
  void anUnreadableWarehouseOfAnotherCatalogIsExplained() throws IOException {
    create("", "SELECT id FROM range(9)");
    Path loop = Files.createSymbolicLink(root.resolve("loop"), root.resolve("loop"));
    spark
        .conf()
        .set("spark.sql.catalog.broken", "com.benostreamdb.spark.BenoStreamProcedureCatalog");
    spark.conf().set("spark.sql.catalog.broken.warehouse", loop.toString());
    assertThat(sql("SELECT id FROM " + table + " WHERE id = 3")).containsExactly("3");
    assertFails(
        "CALL system.add_index('" + table + "', 'id', 'bitmap')",
        "any BenoStream catalog of the session",
        loop.toString());
    assertFails("CALL system.add_index('f_" + namespace + "', 'id')", "give its full name");
  }

  @Test
  void randomFiltersGiveSparksRows() {
    RandomFilters random = new RandomFilters(5);
    random.createSource(spark);
    spark.conf().set("spark.sql.parquet.datetimeRebaseModeInWrite", "CORRECTED");
    create("PARTITIONED BY (b, i)", "SELECT /*+ COALESCE(1) */ * FROM source WHERE id < 400");
    List.of("i,s,y", "f,d,m", "day,ts,n.x").forEach(columns -> index(columns, "composite_bitmap"));
    sql(
        "INSERT INTO "
            + table
            + " BY NAME SELECT /*+ COALESCE(1) */ * FROM source WHERE id >= 400");
    // Spark's own pruning of floats differs from its comparison.
    spark.conf().set("spark.sql.parquet.filterPushdown", false);
    List<String> filters = random.next(40);
    assertFiltersAgree(table, "source", filters);
    assertThat(
            filters.stream()
                .filter(
                    filter ->
                        explain("SELECT id FROM " + table + " WHERE " + filter)
                            .contains("_bitmap")))
        .hasSizeGreaterThan(15);
  }

  @Test
  @Tag("smoke")
  void everyKindOfIndexServesTheUsersOwnQuery() throws Exception {
    create(
        "PARTITIONED BY (p)",
        "SELECT *, md5(string(id)) AS key, tinyint(id % 100) AS small, to_json(struct(id)) AS j,"
            + " map('k', array(struct(id))) AS nested, timestamp_seconds(id) AS ts,"
            + " DATE'2020-01-01' + int(id % 2) AS p FROM ("
            + pointsOnLine(0, 12000, 2)
            + ")");
    Map<Path, Object> before = sourceFiles();
    index("small", "bitmap");
    index("key", "bloom");
    index("j", "json_path");
    call("add_index('" + table + "', 'v', 'hnsw', map('metric', 'l2', 'ef_construction', '20'))");
    call("set_primary_key('" + table + "', 'id')");
    assertAgrees("SELECT * FROM " + table + " WHERE id = 77", "index=id_bitmap");
    assertAgrees(
        "SELECT small, count(*) FROM " + table + " WHERE small = 5 AND p = '2020-01-02' GROUP BY 1",
        "index=small_bitmap");
    assertAgrees(
        "SELECT nested.k[0].id FROM parquet.`" + folder + "` WHERE key = md5('9')",
        "index=key_bloom");
    assertAgrees(
        "SELECT id FROM " + table + " WHERE get_json_object(j, '$.id') = '9'", "index=j_json_path");
    assertAgrees(nearestOnLine(table + " WHERE p = '2020-01-01'", 50.2, 2), "index=v_hnsw");
    assertAgrees(
        "SELECT count(*) FROM " + table + " WHERE small > 5", "index=none (a scan is cheaper");
    assertAgrees(
        "SELECT input_file_name() FROM " + table + " WHERE id = 7", "index=none (only Spark");
    assertAgrees(
        "SELECT _metadata.file_name FROM " + table + " WHERE id = 7",
        "column _metadata is left to Spark");
    assertThat(
            ScanWatcher.rowsReadBy(
                spark, "SELECT key FROM " + table + " t JOIN range(5) s ON t.id = s.id"))
        .isEqualTo(5);

    assertFails(() -> call("set_primary_key('" + table + "', 'small')"), "duplicate");
    assertFails(() -> call("rollback_to_snapshot('" + table + "', 1)"), "never changes");
    assertThat(call("drop_primary_key('" + table + "', 'id')")).containsExactly(table + "|null");
    for (String procedure :
        List.of(
            "compact(%s)",
            "build_index(%s)",
            "rebuild_index(%s, 'id')",
            "expire_snapshots(%s)",
            "remove_orphan_files(%s)",
            "drop_index(%s, 'j')",
            "restore_index(%s, 'j_json_path')",
            "drop_index(%s, 'j')",
            "vacuum_index(%s, 'j_json_path')")) {
      call(procedure.formatted("'" + table + "'"));
    }
    assertThat(call("show_indexes('" + folder + "')"))
        .hasSize(4)
        .allMatch(row -> row.contains("|ACTIVE|4|4|"));
    assertThat(sourceFiles()).isEqualTo(before);
  }

  @Test
  void addedRemovedAndReplacedFilesAreNoticed() throws IOException {
    List<Path> files = new ArrayList<>();
    for (int first : List.of(100, 200, 300)) {
      spark
          .range(first, first + 10, 1, 1)
          .write()
          .option("compression", "none")
          .parquet(root + "/" + first);
      files.add(filesUnder(root.resolve("" + first), ".parquet").get(0));
    }
    Files.copy(files.get(0), Files.createDirectory(folder).resolve("a.parquet"));
    call("add_index('" + folder + "', 'id', 'bitmap')");
    sql("CREATE TABLE " + table + " USING parquet LOCATION '" + folder + "'");
    String query = "SELECT id FROM " + table + " WHERE id IN (101, 201, 301)";
    assertThat(sql(query)).containsExactly("101");
    assertThat(Files.size(files.get(1))).isEqualTo(Files.size(files.get(0)));
    Files.write(folder.resolve("a.parquet"), Files.readAllBytes(files.get(1)));
    assertThat(sql(query)).containsExactly("201");
    Files.copy(files.get(2), folder.resolve("b.parquet"));
    assertThat(call("build_index('" + table + "')"))
        .singleElement()
        .asString()
        .startsWith("id_bitmap|built|20|");
    assertThat(scanMetric(query, "rowsRead")).isEqualTo(2);
    Files.delete(folder.resolve("a.parquet"));
    sql("REFRESH TABLE " + table);
    assertAgrees(query, "index=id_bitmap");
  }

  @Test
  void columnsGoByNameAsInSpark() throws IOException {
    sql("CREATE TABLE with_ids AS SELECT 1 AS other, 1L AS ID, named_struct('A', 1) AS s");
    spark
        .sql("SELECT 2L AS id, 'x' AS late, named_struct('a', 2) AS S")
        .write()
        .parquet(folder.toString());
    Files.copy(filesUnder(folderOf("with_ids"), ".parquet").get(0), folder.resolve("ids.parquet"));

    sql(
        "CREATE TABLE "
            + table
            + " (late STRING, s STRUCT<a: INT>, id BIGINT) USING parquet LOCATION '"
            + folder
            + "'");
    index("id", "bitmap");
    assertAgrees("SELECT * FROM " + table + " WHERE id > 0", "index=id_bitmap");
    spark.conf().set("spark.sql.caseSensitive", true);
    assertAgrees("SELECT * FROM " + table + " WHERE id > 0", "is left to Spark");
  }

  @Test
  void whatSparkReadsDifferentlyIsLeftToIt() {
    spark.conf().set("spark.sql.parquet.datetimeRebaseModeInWrite", "LEGACY");
    create(
        "",
        "SELECT id, DATE'1000-01-01' AS day, INTERVAL '1' DAY AS span, "
            + (TestSpark.isAtLeast("4.0") ? "'A' COLLATE UTF8_LCASE" : "array(INTERVAL '1' DAY)")
            + " AS odd FROM range(3)");
    index("id", "bitmap");
    index("day", "bitmap");
    assertAgrees("SELECT id FROM " + table + " WHERE id = 1", "index=id_bitmap");
    assertAgrees(
        "SELECT id FROM " + table + " WHERE day = '1000-01-01'", "it needs legacy date rebasing");
    assertAgrees("SELECT span FROM " + table + " WHERE id = 1", "INTERVAL DAY is not supported");
    assertAgrees("SELECT odd FROM " + table + " WHERE id = 1", "column odd is left to Spark");
    assertFails(() -> index("odd", "bitmap"), "Cannot index odd", "not supported");
    sql("CREATE TABLE " + table + "_csv USING csv LOCATION '" + root + "/csv' AS SELECT 1 AS id");
    assertFails(
        () -> call("add_index('" + table + "_csv', 'id', 'bitmap')"),
        "needs a Parquet or an Iceberg table");
    assertFails(
        () -> call("set_primary_key('" + table + "_csv', 'id')"),
        "needs a Parquet or an Iceberg table");
    sql(
        "CREATE TABLE "
            + table
            + "_text USING text LOCATION '"
            + root
            + "/text' AS SELECT 'a' AS line");
    assertFails(
        () -> call("show_indexes('" + table + "_text')"),
        "is no Iceberg, Delta, Parquet, CSV, JSON or ORC table");
    assertFails(() -> call("show_indexes('" + root + "/none')"), "There is no table at");
  }

  @Test
  void manyFilesShareOneSegment() {
    spark.range(0, 500, 1, 1).write().option("maxRecordsPerFile", 2).parquet(folder.toString());
    call("add_index('" + folder + "', 'id', 'bitmap')");
    String query = "SELECT id FROM parquet.`" + folder + "` WHERE id = 333";
    assertThat(
            Stream.of("filesRead", "filesSkipped", "segmentsSearched")
                .map(metric -> scanMetric(query, metric)))
        .containsExactly(1L, 249L, 1L);
  }

  @Test
  void filesOfOtherWritersGiveSparksRows() throws IOException {
    String data = System.getenv("PARQUET_TESTING");
    assumeTrue(data != null, "PARQUET_TESTING names no folder of apache/parquet-testing's files");
    Map<String, String> plans = new TreeMap<>();
    for (Path file : filesUnder(Path.of(data), ".parquet")) {
      // Spark itself cannot read that encoding.
      if (!file.getFileName().toString().startsWith("byte_stream_split")) {
        Path copy = Files.createDirectory(root.resolve(file.getFileName()));
        Files.copy(file, copy.resolve("data.parquet"));
        // A file of only nested columns is indexed by a key in a file beside it.
        spark.sql("SELECT 1 AS added_key").write().mode("append").parquet(copy.toString());
        Dataset<Row> rows = spark.read().option("mergeSchema", true).parquet(copy.toString());
        rows.createOrReplaceTempView("rows");
        sql(
            "CREATE TABLE "
                + table
                + " ("
                + rows.schema().toDDL()
                + ") USING parquet LOCATION '"
                + copy
                + "'");
        index("added_key", "bitmap");
        String query = "SELECT * FROM " + table + " WHERE added_key IS NULL";
        assertAgrees(query, "index=");
        plans.put(file.getFileName().toString(), explain(query));
        String first =
            rows.columns()[0].equals("added_key") ? rows.columns()[1] : rows.columns()[0];
        if (!explain(query).contains("index=none")
            && !rows.schema().apply(first).dataType().sql().contains("<")) {
          index("`" + first + "`", "bitmap");
          assertAgrees(
              "SELECT * FROM " + table + " WHERE `" + first + "` IS NOT NULL", first + "_bitmap");
        }
        sql("DROP TABLE " + table);
      }
    }
    int files = plans.size();
    plans.values().removeIf(plan -> !plan.contains("index=none"));
    assertThat(4 * plans.size())
        .as("four times the files that are left to Spark")
        .isLessThan(files);
    assertThat(plans)
        .as("files that are left to Spark")
        .allSatisfy((file, plan) -> assertThat(plan).as(file).contains("is left to Spark: "));
  }

  @Test
  void retrievalWorksOnFoldersWithAnIndexAndWithoutAndOnPaths() {
    String folder = TestSpark.warehouse().resolve(namespace + "-texts").toString();
    String rows =
        "SELECT id, tinyint(id % 2) AS p, concat('w', id % 9, repeat(' x', int(id))) AS body,"
            + " array(float(id), 0F) AS v, array(id % 4) AS at, array(float(id)) AS weights FROM"
            + " range(60)";
    spark.sql(rows).write().partitionBy("p").parquet(folder);
    sql("CREATE TABLE ours AS " + rows);
    spark.read().parquet(folder).createOrReplaceTempView("files");
    sql("CREATE TEMP VIEW q AS SELECT array(7.2, 0) AS w");
    List<String> queries =
        List.of(
            "SELECT id, p, _score FROM text_search('%s', 'body', 'w3', 3, map('filter', 'p = 1'))",
            "SELECT id, _score FROM hybrid_search('%s', 'v', array(9.2, 0), 'body', 'w3', 3,"
                + " map('metric', 'l2', 'alpha', '0.4'))",
            "SELECT neighbor.id, neighbor.p FROM knn_join('q', 'w', '%s', 'v', 2, map('metric',"
                + " 'l2', 'filter', 'p = 0'))",
            "SELECT id FROM files WHERE array_contains(at, 1) ORDER BY l2_distance(v, (SELECT w"
                + " FROM q)) LIMIT 2",
            "SELECT id FROM files ORDER BY sparse_dot_product(at, weights, array(2), array(1)) DESC"
                + " LIMIT 2");
    List<List<String>> expected =
        queries.stream().map(query -> sql(query.formatted(folder))).toList();
    call("add_index('" + folder + "', 'body', 'bm25')");
    call("add_index('" + folder + "', 'v', 'hnsw_tq8', map('metric', 'l2'))");
    call("add_index('" + folder + "', 'at, weights', 'sparse')");
    for (int at = 0; at < queries.size(); at++) {
      assertThat(explain(queries.get(at).formatted(folder))).containsPattern("index=(body|v|at)_");
      for (String table : at < 3 ? List.of(folder, folderOf("ours").toString()) : List.of(folder)) {
        assertThat(sql(queries.get(at).formatted(table))).isNotEmpty().isEqualTo(expected.get(at));
      }
    }
  }
}
