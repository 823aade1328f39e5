package com.benostreamdb.spark.compat.index;

import static org.assertj.core.api.Assertions.assertThat;

import com.benostreamdb.spark.compat.support.SparkSuite;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * Kinds that the connector was not built with: one that is registered, and one of a later release.
 */
class IndexKindsTest extends SparkSuite {
  private static final JsonMapper JSON = new JsonMapper();

  @Test
  @Tag("smoke")
  void registeredKindIsBuiltQueriedAndChecksWrites() {
    sql("CREATE TABLE t AS SELECT id, md5(string(id)) AS key FROM range(0, 300, 1, 3)");
    sql("CREATE INDEX mine ON t USING toy_required (key)");
    String query = "SELECT id FROM t WHERE key = md5('123')";
    assertThat(explain(query)).contains("index=mine");
    assertThat(sql(query)).containsExactly("123");
    assertThat(scanMetric(query, "filesRead")).isOne();
    assertFails("INSERT INTO t VALUES (300, NULL)", "key is required");
    sql("DELETE FROM t WHERE id = 123");
    call("compact('t')");
    assertThat(sql(query)).isEmpty();
    assertThat(call("show_indexes('t')").get(0)).startsWith("mine|key|toy_required|ACTIVE|1|1|");
  }

  @Test
  void unknownKindsAndFieldsAreKeptAndPassedOver() throws IOException {
    sql("CREATE TABLE t AS SELECT id FROM range(0, 20, 1, 2)");
    sql("CREATE INDEX later ON t USING bloom (id)");
    sql("CREATE INDEX known ON t USING bitmap (id)");
    ObjectNode envelope = (ObjectNode) JSON.readTree(newestLog().toFile());
    ObjectNode later = (ObjectNode) envelope.at("/state/indexes/0");
    later.put("algorithm", "of_the_future").putObject("kindState").put("lists", 7);
    ((ObjectNode) later.at("/segments/0")).put("tier", "cold");
    ((ObjectNode) envelope.at("/state/indexes/1")).put("owner", "search");
    ((ObjectNode) envelope.get("state")).put("epoch", 5);
    Files.writeString(newestLog().resolveSibling("v3.json"), envelope.toString());
    Path segment = Path.of(later.at("/segments/0/path").asText().substring("file:".length()));

    assertThat(call("show_indexes('t')").get(1)).startsWith("later|id|of_the_future|ACTIVE|0|2|");
    assertThat(explain("SELECT * FROM t WHERE id = 3"))
        .contains("index=known")
        .doesNotContain("later");
    spark.conf().set("spark.benostream.orphans.min-age", "0s");
    spark.conf().set("spark.benostream.index.grace-period", "0s");
    sql("INSERT INTO t VALUES (20)");
    for (String procedure :
        List.of(
            "build_index('t')",
            "compact('t')",
            "rebuild_index('t')",
            "rebuild_index('t', 'id')",
            "remove_orphan_files('t', TIMESTAMP'2999-01-01')")) {
      call(procedure);
    }
    assertFails("CALL system.purge_indexes('t')", "of_the_future", "does not know");
    JsonNode state = JSON.readTree(newestLog().toFile()).get("state");
    assertThat(state.get("epoch").asInt()).isEqualTo(5);
    assertThat(state.at("/indexes/0")).isEqualTo(later);
    assertThat(state.at("/indexes/1/owner").asText()).isEqualTo("search");
    assertThat(segment).exists();

    assertThat(sql("DESCRIBE EXTENDED t").toString()).contains("of_the_future (id)");
    assertThat(call("drop_index('t', 'id', 'Of_The_Future')"))
        .singleElement()
        .asString()
        .startsWith("later|");
    call("vacuum_index('t', 'later')");
    assertThat(segment).doesNotExist();
    assertThat(sql("SELECT count(*) FROM t WHERE id > 18")).containsExactly("2");
  }

  private Path newestLog() throws IOException {
    Path log = folderOf("t").resolve("_indexes/" + uuidOf(folderOf("t")) + "/log");
    return log.resolve("v" + Files.readString(log.resolve("version-hint.text")) + ".json");
  }
}
