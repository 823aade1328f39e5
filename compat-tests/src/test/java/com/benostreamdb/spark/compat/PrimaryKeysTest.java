package com.benostreamdb.spark.compat;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import org.apache.spark.sql.catalyst.analysis.NoSuchTableException;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PrimaryKeysTest extends SparkSuite {
  private void upsert(String values) throws NoSuchTableException {
    spark
        .sql("SELECT * FROM VALUES " + values + " AS v(`a,b`, k, n)")
        .writeTo("t")
        .option("upsert", "true")
        .append();
  }

  @Test
  @Tag("smoke")
  void upsertReplacesByKeyInOneCommit() throws Exception {
    sql(
        "CREATE TABLE t (`a,b` STRING, k INT, n INT) PARTITIONED BY (n) TBLPROPERTIES"
            + " ('primary_key' = '`a,b`, K')");
    upsert("('x', 1, 1), ('x', 2, 1), ('y', 1, 1)");
    upsert("('x', 1, 2), ('y', 2, 2)");
    assertThat(sql("SELECT * FROM t"))
        .containsExactlyInAnyOrder("x|1|2", "x|2|1", "y|1|1", "y|2|2");
    assertThat(snapshots("t")).hasSize(2);

    List<Path> files = filesUnder(folderOf("t"), "");
    assertFails(() -> upsert("('z', 1, 1), ('z', 1, 2)"), "(z, 1) is a duplicate");
    assertFails(() -> upsert("('z', NULL, 1), ('z', 1, 1)"), "(z, NULL) holds a null");
    assertFails(
        () -> spark.table("t").writeTo("t").option("upsert", "true").overwritePartitions(),
        "cannot also overwrite");
    assertThat(filesUnder(folderOf("t"), "")).isEqualTo(files);

    sql("INSERT INTO t VALUES ('x', 1, 3)");
    upsert("('x', 1, 4)");
    assertThat(sql("SELECT n FROM t WHERE `a,b` = 'x' AND k = 1")).containsExactly("4");
  }

  @Test
  void keyIsCheckedWhenSetAndFollowsItsColumns() {
    sql("CREATE TABLE t AS SELECT * FROM VALUES ('x', 1, NULL), ('x', 2, 1) AS v(`a,b`, k, n)");
    assertFails(() -> upsert("('x', 1, 1)"), "set_primary_key");
    assertFails("CALL system.set_primary_key('t', 'a,b')", "duplicate");
    assertFails("ALTER TABLE t SET TBLPROPERTIES ('primary_key' = 'n')", "holds a null");
    assertFails("CALL system.set_primary_key('t', 'k, nope')", "Unknown column 'nope'");
    assertFails("CALL system.set_primary_key('t', 'k, k')", "each of them once");
    assertFails(
        "CREATE TABLE u TBLPROPERTIES ('primary_key' = 'n') AS SELECT * FROM t", "holds a null");
    assertFails(
        "CREATE TABLE u (v ARRAY<INT>) TBLPROPERTIES ('primary_key' = 'v')", "cannot hold v");
    assertThat(sql("SHOW TABLES")).hasSize(1);

    assertThat(call("set_primary_key('t', '`a,b`, k')"))
        .singleElement()
        .asString()
        .endsWith("|`a,b`,k");
    sql("ALTER TABLE t RENAME COLUMN k TO id");
    assertThat(sql("SHOW TBLPROPERTIES t")).contains("primary_key|`a,b`,id");
    assertFails("ALTER TABLE t DROP COLUMN id", "drop_primary_key");
    assertFails("CALL system.drop_primary_key('t', 'id')", "duplicate");
    assertFails("CALL system.drop_primary_key('t', 'n')", "Unknown primary key column");
    assertThat(call("drop_primary_key('t', 'a,b')")).singleElement().asString().endsWith("|id");
    call("drop_primary_key('t')");
    assertThat(sql("SHOW TBLPROPERTIES t")).noneMatch(row -> row.startsWith("primary_key"));

    call("set_primary_key('t', 'id')");
    sql("REPLACE TABLE t (other INT)");
    assertThat(sql("SHOW TBLPROPERTIES t")).noneMatch(row -> row.startsWith("primary_key"));
  }

  @Test
  void tableAtAPathTakesUpserts(@TempDir Path folder) {
    spark
        .sql("SELECT id, 'old' AS s FROM range(2)")
        .write()
        .format("benostream")
        .save(folder.toString());
    call("set_primary_key('" + folder + "', 'id')");
    spark
        .sql("SELECT id, 'new' AS s FROM range(1, 3)")
        .write()
        .format("benostream")
        .option("upsert", "true")
        .mode("append")
        .save(folder.toString());
    assertThat(rows(spark.read().format("benostream").load(folder.toString())))
        .containsExactlyInAnyOrder("0|old", "1|new", "2|new");
  }

  @Test
  void primaryKeyConstraintIsTheSameKey() throws Throwable {
    Capability.CONSTRAINTS.check(
        () -> {
          sql("CREATE TABLE t (`a,b` STRING, k INT, n INT, CONSTRAINT pk PRIMARY KEY (k))");
          upsert("('x', 1, 1), ('x', 2, 1)");
          upsert("('y', 1, 2)");
          assertThat(sql("SELECT * FROM t")).containsExactlyInAnyOrder("y|1|2", "x|2|1");
          assertFails("ALTER TABLE t ADD CONSTRAINT second PRIMARY KEY (k)", "already has");
          sql("ALTER TABLE t DROP CONSTRAINT pk");
          assertFails(() -> upsert("('y', 1, 2)"), "needs a primary key");
          sql("ALTER TABLE t ADD CONSTRAINT again PRIMARY KEY (k)");
          assertThat(sql("SHOW TBLPROPERTIES t")).contains("primary_key|k");
          assertFails(
              "CREATE TABLE u (id INT, CONSTRAINT c CHECK (id > 0))", "do not support", "CHECK");
        });
  }
}
