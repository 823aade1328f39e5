package com.benostreamdb.spark.compat;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("packaging")
class OtherEnginesTest extends SparkSuite {
  private static final Path PROGRAMS = Path.of(System.getProperty("compat.interop", ""));

  @TempDir Path folder;

  @Test
  void icebergAndWeReadAndChangeEachOthersTables() throws Exception {
    runBesideIceberg("IcebergInterop.java");
  }

  @Test
  void icebergsOwnTablesTakeIndexes() throws Exception {
    runBesideIceberg("ForeignIceberg.java");
  }

  private void runBesideIceberg(String program) throws Exception {
    Path iceberg = Submission.neighbour("iceberg");
    new Submission(folder)
        .onClassPath(List.of(Submission.JAR, iceberg))
        .runSource(PROGRAMS.resolve(program))
        .assertPassed();
  }

  @ParameterizedTest(name = "format {0}")
  @ValueSource(ints = {2, 3})
  void pyIcebergReadsOurTables(int version) throws Exception {
    String python = System.getenv("PYICEBERG_PYTHON");
    assumeTrue(python != null, "PYICEBERG_PYTHON names no Python");
    Path table = folder.resolve("t");
    sql(
        "CREATE TABLE t PARTITIONED BY (bucket(2, id), days(ts)) LOCATION '"
            + table
            + "' TBLPROPERTIES ('format-version' = '"
            + version
            + "') AS SELECT id, 'é' || id AS s, timestamp_seconds(id * 9000) AS ts,"
            + " array(named_struct('x', id)) AS l FROM range(40)");
    sql("DELETE FROM t WHERE id % 5 = 0");
    sql("ALTER TABLE t RENAME COLUMN s TO name");
    sql("UPDATE t SET name = NULL WHERE id % 7 = 0");
    Path output = folder.resolve("rows.json");
    Process reader =
        new ProcessBuilder(
                python,
                PROGRAMS.resolve("pyiceberg_rows.py").toString(),
                table.toString(),
                "id > 3")
            .redirectErrorStream(true)
            .redirectOutput(output.toFile())
            .start();
    assertThat(reader.waitFor()).as(Files.readString(output)).isZero();
    assertThat(Files.readAllLines(output))
        .containsExactlyInAnyOrderElementsOf(
            sql(
                "SELECT to_json(struct(id, name, l), map('ignoreNullFields', 'false')) FROM t WHERE"
                    + " id > 3"));
  }
}
