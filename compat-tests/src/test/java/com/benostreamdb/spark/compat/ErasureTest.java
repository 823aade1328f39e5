package com.benostreamdb.spark.compat;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Looks for a removed value in the bytes of all files that could keep it. */
class ErasureTest extends CoveringSuite {
  private static final String GRACE = "spark.benostream.index.grace-period";

  private String secret;
  private String people;

  @BeforeEach
  void chooseSecret() {
    // It sorts first, so the bounds of a Parquet file show it too.
    secret = "aqzx" + namespace + "wvk";
    people = "SELECT id, IF(id = 1, '" + secret + "', 'other') AS s FROM range(0, 4, 1, 1)";
  }

  private List<Path> copiesUnder(Path... folders) throws IOException {
    List<Path> copies = new ArrayList<>();
    for (Path under : folders) {
      for (Path file : filesUnder(under, "")) {
        if (Files.readString(file, StandardCharsets.ISO_8859_1).contains(secret)) {
          copies.add(file);
        }
      }
    }
    return copies;
  }

  @Test
  void droppedColumnLeavesIndexesAndDataFiles() throws IOException {
    sql("CREATE TABLE t AS " + people);
    sql("CREATE INDEX keys ON t USING bitmap (s)");
    sql("ALTER TABLE t DROP COLUMN s");
    assertThat(copiesUnder(folderOf("t"))).hasSize(2);
    assertThat(call("compact('t')")).singleElement().asString().startsWith("1|1|");
    assertThat(call("compact('t')")).containsExactly("0|0|0|0|0");
    spark.conf().set(GRACE, "0s");
    call("expire_snapshots('t', TIMESTAMP'2999-01-01')");
    assertThat(copiesUnder(folderOf("t"))).isEmpty();
  }
}
