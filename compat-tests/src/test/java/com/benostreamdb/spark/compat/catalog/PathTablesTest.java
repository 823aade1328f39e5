package com.benostreamdb.spark.compat.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import com.benostreamdb.spark.compat.support.SparkSuite;
import java.nio.file.Path;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PathTablesTest extends SparkSuite {
  private String path;

  @BeforeEach
  void choosePath(@TempDir Path folder) {
    path = folder.resolve("a `b`.c%2F?").toString();
  }

  private void save(int from, int to, String mode) {
    spark.sql(pointsOnLine(from, to, 1)).write().format("benostream").mode(mode).save(path);
  }

  private Dataset<Row> load() {
    return spark.read().format("benostream").load(path);
  }

  @Test
  @Tag("smoke")
  void everySaveModeWorks() {
    save(0, 2, "append");
    save(2, 3, "append");
    save(7, 9, "ignore");
    assertFails(() -> save(7, 9, "error"), "already exists");
    assertThat(rows(load().select("id"))).containsExactlyInAnyOrder("0", "1", "2");
    save(5, 6, "overwrite");
    assertThat(rows(load().select("id"))).containsExactly("5");
  }

  @Test
  void pathTablesAreIndexedAndTakeReadOptions() {
    save(0, 100, "error");
    call("add_index('" + path + "', 'v', 'hnsw', map('metric', 'l2'))");
    spark.read().format("benostream").option("ef", 33).load(path).createOrReplaceTempView("narrow");
    spark
        .read()
        .format("benostream")
        .option("exact", true)
        .load(path)
        .createOrReplaceTempView("exact");
    assertThat(explain(nearestOnLine("narrow", 4, 1))).contains("index=v_hnsw", "ef=33");
    assertThat(explain(nearestOnLine("exact", 4, 1))).contains("index=none (exact");
    assertThat(sql(nearestOnLine("narrow", 4, 1))).containsExactly("4");
  }

  @Test
  void loadAfterASaveIsNotAnsweredFromTheCache() {
    save(0, 1, "error");
    Dataset<Row> cached = load().cache();
    assertThat(cached.count()).isOne();
    save(5, 6, "overwrite");
    assertThat(rows(load().select("id"))).containsExactly("5");
    cached.unpersist();
  }

  @Test
  void racingFirstAppendsAllLand() throws InterruptedException {
    assertThat(
            race(
                List.of(
                    () -> save(0, 1, "append"),
                    () -> save(1, 2, "append"),
                    () -> save(2, 3, "append"))))
        .isEmpty();
    assertThat(rows(load().select("id"))).containsExactlyInAnyOrder("0", "1", "2");
  }

  @Test
  void badInputIsRefused() {
    assertFails(this::load, "There is no table at");
    assertFails(() -> spark.range(1).write().format("benostream").save(), "needs one path");
    assertFails(
        () -> spark.range(1).write().format("benostream").option("upsrt", true).save(path),
        "Unknown write option 'upsrt'");

    assertThat(Path.of(path)).doesNotExist();
    save(0, 1, "error");
    assertFails(
        () -> spark.read().format("benostream").option("eff", 1).load(path).count(),
        "'eff'",
        "ef, recall, nprobes, exact");
    assertFails(
        () -> spark.read().format("benostream").schema("id STRING").load(path).count(),
        "without a schema");
    assertFails(
        () ->
            spark
                .sql("SELECT 1L AS id, 'text' AS v")
                .write()
                .format("benostream")
                .mode("append")
                .save(path),
        "INCOMPATIBLE_DATA_FOR_TABLE");
  }
}
