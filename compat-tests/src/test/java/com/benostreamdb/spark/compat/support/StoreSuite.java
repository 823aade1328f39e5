package com.benostreamdb.spark.compat.support;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.util.Map;
import java.util.stream.Stream;

/** Tests of a catalog on other storage than the local disk. */
public abstract class StoreSuite extends SparkSuite {
  /** The long checks do not depend on Spark's version, and are shared out among them. */
  public static void runsOn(String... minors) {
    assumeTrue(
        Stream.of(minors).anyMatch(TestSpark::takesLongChecksOf),
        "a long check runs on another Spark version");
  }

  public void useCatalog(String name, String warehouse, Map<String, String> options) {
    spark.conf().set("spark.sql.catalog." + name, TestSpark.CATALOG_CLASS);
    spark.conf().set("spark.sql.catalog." + name + ".warehouse", warehouse);
    options.forEach(
        (key, value) -> spark.conf().set("spark.sql.catalog." + name + "." + key, value));
    sql("USE " + name + ".default");
  }

  /** One table's life in the current catalog. Its large column takes several parts to upload. */
  public void liveTableLife() {
    sql("CREATE TABLE t AS " + pointsOnLine(0, 300, 2));
    sql("CREATE INDEX near ON t USING hnsw (v) OPTIONS (metric = 'l2')");
    sql("DELETE FROM t WHERE id = 7");
    assertThat(sql(nearestOnLine("t", 7.2, 3))).containsExactly("8", "6", "9");
    assertThat(scanMetric(nearestOnLine("t", 7.2, 3), "segmentsSearched")).isOne();
    sql("CALL system.compact('t')");
    sql("CALL system.expire_snapshots('t', older_than => TIMESTAMP'2999-01-01')");
    spark.conf().set("spark.benostream.orphans.min-age", "0s");
    sql("CALL system.remove_orphan_files('t', older_than => current_timestamp())");
    sql("ALTER TABLE t RENAME TO u");
    assertThat(sql("SELECT count(*), sum(id) FROM u")).containsExactly("299|44843");

    String large = "SELECT id, unhex(sha2(string(id), 512)) AS b FROM range(0, 300000, 1, 1)";
    sql("CREATE TABLE t AS " + large);
    assertThat(sql("SELECT sum(hash(id, b)) FROM t"))
        .isEqualTo(sql("SELECT sum(hash(id, b)) FROM (" + large + ")"));
    sql("DROP TABLE u PURGE");
    assertThat(sql("SHOW TABLES")).containsExactly("default|t|false");
  }
}
