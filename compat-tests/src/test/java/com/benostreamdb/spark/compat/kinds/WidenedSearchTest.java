package com.benostreamdb.spark.compat.kinds;

import static org.assertj.core.api.Assertions.assertThat;

import com.benostreamdb.spark.compat.support.Capability;
import com.benostreamdb.spark.compat.support.SeededVectors;
import com.benostreamdb.spark.compat.support.SparkSuite;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Searches that Spark would not offer to a scan. */
class WidenedSearchTest extends SparkSuite {
  private void createTable(int rows) {
    sql(
        "CREATE TABLE t AS SELECT *, array(string(id % 5), concat('u', id % 1000)) AS acl,"
            + " named_struct('m', map('a', id % 2), 'n', id) AS s FROM ("
            + pointsOnLine(0, rows, 2)
            + ")");
    sql("CREATE INDEX i ON t (v) OPTIONS (metric = 'l2')");
  }

  @Test
  @Tag("smoke")
  void searchWidensUntilEnoughRowsPass() {
    createTable(8000);
    String common =
        nearestOnLine("t WHERE array_contains(acl, '3') AND id > 10 AND s.m['a'] = 1", 0, 4);
    assertThat(sql(common)).containsExactly("13", "23", "33", "43");
    assertThat(explain(common)).contains("index=i,");
    assertThat(scanMetric(common, "vectorsScanned")).isLessThan(isClustered() ? 1000 : 1);
    assertThat(scanMetric(common, "segmentsSearched")).isPositive();
    for (String filter : List.of(isForeign() ? "hash(id) <> 0" : "hash(_pos) <> 0", "true")) {
      String query =
          "SELECT id FROM t WHERE "
              + filter
              + " ORDER BY l2_distance(v, array(7.5, 0)), id % 2 LIMIT 3";
      assertThat(sql(query)).containsExactly("8", "7", "6");
      assertThat(explain(query)).contains("index=i,");
    }
    assertThat(sql(nearestOnLine("t WHERE array_contains(acl, 'u7')", 4000, 2) + " OFFSET 1"))
        .containsExactly("3007", "5007");
    assertThat(sql(nearestOnLine("t WHERE exists(acl, x -> x = 'u7') AND id < 2000", 4000, 5)))
        .containsExactly("1007", "7");
    assertThat(sql(nearestOnLine("t WHERE array_contains(acl, 'nobody')", 0, 5))).isEmpty();
  }

  @Test
  void columnsMayBeComputedFromTheDistance() {
    createTable(100);
    String distance = "l2_distance(v, array(7.25, 0)) AS d";
    for (String select :
        List.of(
            "SELECT id, round(d, 1) FROM (SELECT id, " + distance + " FROM t)",
            "SELECT id, round(d, 1) FROM (SELECT id, " + distance + " FROM t WHERE id > 2)",
            "SELECT id, " + distance + ", 1 - d AS similarity FROM t")) {
      String query = select + " ORDER BY d LIMIT 2";
      assertThat(explain(query)).contains("index=i,");
      assertThat(sql(query)).isEqualTo(sql(select + " ORDER BY d").subList(0, 2));
    }
  }

  @Test
  void vectorAndFilterMayComeFromSubqueries() {
    createTable(2000);
    sql(
        "INSERT INTO t VALUES (-1, array(7.5F, 0F), array('2'), NULL), (-2, NULL, array('2'),"
            + " NULL)");
    String query =
        "SELECT id, l2_distance(v, (SELECT v FROM t WHERE id = %d)) AS d FROM t WHERE"
            + " array_contains(acl, (SELECT string(max(id)) FROM range(3))) ORDER BY d, id LIMIT 3";
    for (boolean adaptive : List.of(false, true)) {
      spark.conf().set("spark.sql.adaptive.enabled", adaptive);
      assertThat(sql(query.formatted(8))).containsExactly("-1|0.5", "7|1.0", "12|4.0");
    }
    assertThat(explain(query.formatted(8))).contains("index=i (covers 99% of the rows),");
    assertThat(sql(query.formatted(-5))).containsExactly("-2|NaN", "-1|NaN", "2|NaN");
    assertThat(
            sql(
                "SELECT ("
                    + nearestOnLine("t WHERE array_contains(acl, '1')", 9, 1)
                    + "), ("
                    + nearestOnLine("t WHERE array_contains(acl, '3')", 9, 1)
                    + ")"))
        .containsExactly("11|8");
    assertThat(
            sql(
                "SELECT id FROM t WHERE id IN (SELECT id * 100 FROM range(5)) ORDER BY"
                    + " l2_distance(v, array(190, 0)) LIMIT 2"))
        .containsExactly("200", "100");
  }

  @Test
  void sparksOwnFunctionsKeepTheirOrderOfNullsAndNaN() throws Throwable {
    Capability.NEAREST.check(
        () -> {
          sql("SELECT vector_l2_distance(array(1F), array(1F))");
          sql(
              "CREATE TABLE t AS SELECT id, CASE id WHEN 5 THEN array_repeat(0F, 12) WHEN 6 THEN"
                  + " array_repeat(float('NaN'), 12) WHEN 7 THEN array_repeat(float(NULL), 12) ELSE"
                  + " v END AS v FROM ("
                  + SeededVectors.rows(0, 400)
                  + ")");
          spark.table("t").localCheckpoint().createOrReplaceTempView("plain");
          sql("CREATE INDEX i ON t (v)");
          for (String order :
              List.of(
                  "vector_l2_distance(v, %s)",
                  "vector_cosine_similarity(%s, v) DESC",
                  "vector_cosine_similarity(v, %s) DESC NULLS FIRST",
                  "vector_inner_product(v, %s) DESC")) {
            String rest =
                " ORDER BY " + order.formatted(SeededVectors.vector("-1")) + ", id LIMIT 12";
            assertThat(sql("SELECT id FROM t" + rest))
                .isEqualTo(sql("SELECT id FROM plain" + rest));
            assertThat(explain("SELECT id FROM t" + rest))
                .contains(order.contains("cosine") ? "index=i," : "index=none");
          }
        });
  }
}
