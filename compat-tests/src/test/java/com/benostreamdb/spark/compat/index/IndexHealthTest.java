package com.benostreamdb.spark.compat.index;

import static org.assertj.core.api.Assertions.assertThat;

import com.benostreamdb.spark.compat.support.BusySlots;
import com.benostreamdb.spark.compat.support.SparkSuite;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.apache.commons.io.FileUtils;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What plans and listings say of an index is true, and what is lost is mended. */
class IndexHealthTest extends SparkSuite {
  private static final String NEAREST = nearestOnLine("t", 1, 1);

  private List<String> health() {
    return sql(
        "SELECT indexed_rows, total_rows, deleted_rows, segments, missing_segments FROM "
            + metadata("t", "indexes"));
  }

  private void createIndexed(int files) {
    sql(
        "CREATE TABLE t TBLPROPERTIES ('index.auto-refresh' = 'false') AS "
            + pointsOnLine(0, 100, files));
    sql("CREATE INDEX i ON t (v) OPTIONS (metric = 'l2')");
  }

  @Test
  void coverageIsCountedInRows() {
    createIndexed(1);
    sql("CREATE INDEX keys ON t USING bitmap (id)");
    assertThat(explain(NEAREST)).contains("index=i, ");
    sql("INSERT INTO t " + pointsOnLine(100, 400, 1));
    assertThat(explain(NEAREST)).contains("index=i (covers 25% of the rows), ");
    assertThat(explain("SELECT * FROM t WHERE id IN (5, 105)"))
        .contains("index=keys (covers 25% of the rows)");
    assertThat(explain("SELECT * FROM t WHERE id = 5")).contains("index=keys, ");
    sql("DROP INDEX keys ON t");
    call("vacuum_index('t', 'keys')");
    sql("DELETE FROM t WHERE id < 110 AND id % 10 > 0");
    assertThat(health()).containsExactly("10|301|90|1|0");
  }

  @ParameterizedTest
  @ValueSource(strings = {".segment", ".ranges"})
  void lostFilesAreReportedAndBuiltAgain(String suffix) throws IOException {
    createIndexed(20);
    for (boolean deletes : List.of(true, false)) {
      for (Path file : filesUnder(folderOf("t/_indexes"), suffix)) {
        if (deletes) {
          Files.delete(file);
        } else {
          Files.writeString(file, "cut");
        }
      }
      assertThat(health()).containsExactly("0|100|0|1|1");
      assertThat(sql(NEAREST)).containsExactly("1");
      assertThat(call("build_index('t')").get(0)).startsWith("i|built|100|");
      assertThat(health()).containsExactly("100|100|0|1|0");
    }
  }

  @Test
  void definitionsSurviveAnotherEnginesCleanUp() throws IOException {
    createIndexed(1);
    call("add_index('t', 'id', 'bitmap')");
    sql("CREATE INDEX gone ON t USING bloom (id)");
    sql("DROP INDEX gone ON t");
    FileUtils.deleteDirectory(folderOf("t/_indexes").toFile());
    assertThat(sql("SELECT name, indexed_rows FROM " + metadata("t", "indexes")))
        .containsExactly("i|0", "id_bitmap|0");
    call("build_index('t')");
    assertThat(scanMetric(NEAREST, "segmentsSearched")).isOne();
    assertThat(sql("SHOW TBLPROPERTIES t"))
        .noneMatch(property -> property.contains("index-definitions"));
    assertFails(
        "ALTER TABLE t SET TBLPROPERTIES ('benostream.index-definitions' = '')", "CREATE INDEX");
  }

  @Test
  @Tag("smoke")
  void statementsListTheIndexes() {
    createIndexed(1);
    List<String> listed = call("show_indexes('t')");
    for (String statement :
        List.of(
            "SHOW INDEXES ON t",
            "/* a */ show index\nin " + namespace + ".`t`; -- b",
            "SHOW INDEXES FROM TABLE benostream." + namespace + ".t")) {
      assertThat(sql(statement)).as(statement).hasSize(1).isEqualTo(listed);
    }
    assertThat(sql("DESCRIBE EXTENDED t")).anyMatch(row -> row.contains("indexes.i=hnsw (v)"));
    assertFails("SHOW INDEXES ON nowhere", "no table");
    sql("USE spark_catalog.default");
    String foreign = namespace + "_listed";
    sql("CREATE TABLE " + foreign + " USING parquet AS SELECT 1 AS id");
    call("add_index('spark_catalog.default." + foreign + "', 'id', 'bitmap')");
    assertThat(sql("SHOW INDEXES ON " + foreign))
        .singleElement()
        .asString()
        .startsWith("id_bitmap|");
    sql("DROP TABLE " + foreign);
  }

  @Test
  void runningBuildIsListed() throws Exception {
    sql("CREATE TABLE t AS " + pointsOnLine(0, 100, 1));
    BusySlots slots = BusySlots.fill(spark);
    Runnable watch =
        () -> {
          try (slots) {
            long deadline = System.nanoTime() + TimeUnit.MINUTES.toNanos(1);
            while (call("show_indexes('t')").isEmpty() && System.nanoTime() < deadline) {
              LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(200));
            }
            assertThat(call("show_indexes('t')"))
                .singleElement()
                .asString()
                .startsWith("i|v|hnsw|BUILDING|0|1|");
          }
        };
    assertThat(race(List.of(() -> sql("CREATE INDEX i ON t (v)"), watch))).isEmpty();
    assertThat(call("show_indexes('t')"))
        .singleElement()
        .asString()
        .contains("ACTIVE")
        .doesNotContain("building");
  }

  @Test
  void requiredIndexFailsEverySearchWithoutOne() {
    sql(
        "CREATE TABLE t TBLPROPERTIES ('index.auto-refresh' = 'false') AS SELECT *, 'a' AS s FROM ("
            + pointsOnLine(0, 9, 1)
            + ")");
    spark.conf().set("spark.benostream.search.require-index", "true");
    assertFails(NEAREST, "v has no vector index", "require-index");
    assertFails("SELECT * FROM text_search('t', 's', 'a', 1)", "s has no bm25 index");
    sql("CREATE INDEX i ON t (v) OPTIONS (metric = 'l2')");
    assertThat(sql(NEAREST)).containsExactly("1");
    assertThat(
            sql(
                "SELECT id FROM t WHERE hash(id) <> 0 ORDER BY l2_distance(v, array(1, 0)) LIMIT"
                    + " 1"))
        .containsExactly("1");
    assertThat(sql("SELECT id FROM t ORDER BY id LIMIT 1")).containsExactly("0");
    assertFails(
        "SELECT id FROM t ORDER BY cosine_distance(v, array(1, 0)) LIMIT 1", "the metric cosine");
    assertFails(
        "SELECT id FROM t ORDER BY l2_distance(v, array(1, 0)) DESC LIMIT 1", "nearest first");
    assertFails(
        "SELECT id FROM t WHERE rand() < 0.5 ORDER BY l2_distance(v, array(1, 0)) LIMIT 1",
        "a random filter");
    assertFails("CALL system.drop_index('t', 'i')", "i is an index", "Give its columns: v");
    assertFails("CALL system.rebuild_index('t', 'I')", "i is an index");
    sql("INSERT OVERWRITE t SELECT * FROM t");
    assertFails(NEAREST, "i covers no row");
    assertFails("CALL system.measure_recall('t', 'i')", "covers no row");
  }

  /** The oracle is a join of new vectors like the table's, with and without the index. */
  @Test
  void measuredRecallIsThatOfNewQueries() {
    String rows =
        "SELECT id, transform(sequence(1, 64), d -> float(hash(id, d) / 2e9)) AS v FROM range(%d,"
            + " %d, 1, 1)";
    sql("CREATE TABLE t AS " + rows.formatted(0, 4000));
    sql("CREATE TEMP VIEW asked AS " + rows.formatted(4000, 4500));
    sql("CREATE INDEX good ON t (v) OPTIONS (metric = 'l2')");
    sql("CREATE INDEX keys ON t USING bitmap (id)");
    assertThat(Double.parseDouble(call("measure_recall('t', 'good')").get(0))).isGreaterThan(0.97);
    spark.conf().set("spark.benostream.search.ef", 24);
    String pairs =
        "SELECT query.id, neighbor.id FROM knn_join('asked', 'v', 't', 'v', 10, map('metric', 'l2',"
            + " 'exact', '%s'))";
    Set<String> found = Set.copyOf(sql(pairs.formatted(false)));
    double recall = sql(pairs.formatted(true)).stream().filter(found::contains).count() / 5000.0;
    assertThat(Double.parseDouble(call("measure_recall('t', 'good', queries => 500)").get(0)))
        .as("It errs low, since the query's node leaves a gap in the graph")
        .isBetween(recall - 0.12, recall + 0.02);
    assertThat(recall).isLessThan(0.9);
    assertFails("CALL system.measure_recall('t', 'keys')", "no vector index");
    assertFails("CALL system.measure_recall('t', 'good', 0)", "from 1 to");
  }

  @Test
  void writeIndexesAtMostSixteenTimesItsRows() {
    sql(
        "CREATE TABLE t TBLPROPERTIES ('index.auto-refresh' = 'false',"
            + " 'index.auto-refresh.min-rows' = '2') AS "
            + pointsOnLine(0, 0, 1));
    sql("CREATE INDEX i ON t USING bitmap (id)");
    sql("INSERT INTO t " + pointsOnLine(0, 1000, 1));
    sql("INSERT INTO t " + pointsOnLine(1000, 1040, 4));
    sql("ALTER TABLE t SET TBLPROPERTIES ('index.auto-refresh' = 'true')");
    sql("INSERT INTO t " + pointsOnLine(2000, 2002, 1));
    assertThat(health()).containsExactly("32|1042|0|1|0");
    for (int write = 0; write < 9; write++) {
      sql("INSERT INTO t " + pointsOnLine(3000 + 2 * write, 3002 + 2 * write, 1));
    }
    assertThat(health().get(0)).matches("60\\|1060\\|0\\|[2-7]\\|0");
    call("compact('t')");
    assertThat(health()).containsExactly("1060|1060|0|1|0");
  }
}
