package com.benostreamdb.spark.compat;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.execution.FilterExec;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class FiltersTest extends SparkSuite {
  /** Each column with the values that it holds and is compared with. */
  private static final Map<String, List<String>> VALUES =
      new TreeMap<>(
          Map.of(
              "i", List.of("-2147483648", "-1", "0", "7", "2147483647"),
              "f",
                  List.of(
                      "float('-inf')",
                      "-1.5F",
                      "float('-0.0')",
                      "0F",
                      "0.1F",
                      "float('inf')",
                      "float('nan')"),
              "d",
                  List.of(
                      "double('-inf')", "double('-0.0')", "0D", "100D", "1e300", "double('nan')"),
              "m",
                  List.of(
                      "CAST(-0.01 AS DECIMAL(20, 2))",
                      "CAST(0 AS DECIMAL(20, 2))",
                      "CAST(12.5 AS DECIMAL(20, 2))"),
              "s",
                  List.of("''", "'a'", "'a\\'b%'", "'ab'", "repeat('ab', 50)", "'\\uFFFD'", "'😀'"),
              "y", List.of("X''", "X'00'", "X'7F'", "X'80'", "unhex(repeat('FF', 70))"),
              "b", List.of("false", "true"),
              "day", List.of("DATE'1000-01-01'", "DATE'1970-01-01'", "DATE'2030-06-01'"),
              "ts",
                  List.of(
                      "TIMESTAMP'1969-12-31 23:59:59.999999'", "TIMESTAMP'2024-03-10 02:30:00'"),
              "n.x", List.of("-9223372036854775807L", "0L", "5L")));

  private final Random random = new Random(20_260_101);

  private <T> T any(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  private String filter(int depth) {
    String column = any(List.copyOf(VALUES.keySet()));
    List<String> values = VALUES.get(column);
    return "("
        + switch (random.nextInt(depth == 0 ? 6 : 10)) {
          case 0, 1, 2 ->
              column
                  + " "
                  + any(List.of("=", "<>", "<", "<=", ">", ">=", "<=>"))
                  + " "
                  + any(values);
          case 3 -> any(List.of(column, "n")) + any(List.of(" IS NULL", " IS NOT NULL"));
          case 4 ->
              column
                  + " IN ("
                  + any(values)
                  + ", "
                  + any(values)
                  + any(List.of("", ", NULL"))
                  + ")";
          case 5 -> "s LIKE " + any(List.of("'a%'", "'%b'", "'%\\'%'", "'😀%'"));
          case 6, 7 -> "NOT " + filter(depth - 1);
          default -> filter(depth - 1) + any(List.of(" AND ", " OR ")) + filter(depth - 1);
        }
        + ")";
  }

  @Test
  void randomFiltersGiveSparksRows() {
    // Values come in runs, so that files, row groups and pages all have something to prune.
    String columns =
        VALUES.entrySet().stream()
            .map(
                column ->
                    "element_at(array(NULL, "
                        + String.join(", ", column.getValue())
                        + "), 1 + pmod(hash(id DIV "
                        + any(List.of(3, 20, 70))
                        + ", '"
                        + column.getKey()
                        + "'), "
                        + (column.getValue().size() + 1)
                        + ")) AS "
                        + column.getKey().replace("n.", ""))
            .collect(joining(", "));
    spark
        .sql(
            "SELECT *, IF(id % 9 = 0, NULL, named_struct('x', x)) AS n FROM (SELECT id, "
                + columns
                + " FROM range(0, 600, 1, 10))")
        .localCheckpoint()
        .createOrReplaceTempView("source");
    sql(
        "CREATE TABLE t TBLPROPERTIES ('write.parquet.page-row-limit' = '8',"
            + " 'write.parquet.row-group-size-bytes' = '2000') AS SELECT * FROM source");

    List<String> filters = Stream.generate(() -> filter(random.nextInt(4))).limit(120).toList();
    // Spark's Parquet reader and cache prune floats in their own way, so the oracle only projects.
    List<Row> truth =
        spark.sql("SELECT id, " + String.join(", ", filters) + " FROM source").collectAsList();
    int leftToSpark = 0;
    for (int i = 0; i < filters.size(); i++) {
      int column = i + 1;
      Dataset<Row> ours = spark.sql("SELECT id FROM t WHERE " + filters.get(i));
      assertThat(rows(ours))
          .as(filters.get(i))
          .containsExactlyInAnyOrderElementsOf(
              truth.stream()
                  .filter(row -> Objects.equals(row.get(column), true))
                  .map(row -> row.get(0).toString())
                  .toList());
      leftToSpark +=
          ours.queryExecution().executedPlan().exists(node -> node instanceof FilterExec) ? 1 : 0;
    }
    assertThat(leftToSpark)
        .as("filters that the engine did not decide")
        .isLessThan(filters.size() / 10);

    // A DELETE drops the files in which statistics show that every row passes.
    long whole = snapshots("t").get(0);
    for (int i = 0; i < 25; i++) {
      int column = i + 1;
      sql("DELETE FROM t WHERE " + filters.get(i));
      assertThat(sql("SELECT id FROM t"))
          .as(filters.get(i))
          .containsExactlyInAnyOrderElementsOf(
              truth.stream()
                  .filter(row -> !Objects.equals(row.get(column), true))
                  .map(row -> row.get(0).toString())
                  .toList());
      call("rollback_to_snapshot('t', " + whole + ")");
    }
  }

  @Test
  @Tag("smoke")
  void filesRowGroupsPagesAndColumnsAreSkipped() {
    sql(
        "CREATE TABLE t TBLPROPERTIES ('write.parquet.page-row-limit' = '1024',"
            + " 'write.parquet.row-group-size-bytes' = '300000') AS SELECT id, sha1(string(id)) AS"
            + " text FROM range(0, 120000, 1, 3)");
    String query = "SELECT text = sha1('77777') FROM t WHERE id = 77777";
    assertThat(sql(query)).containsExactly("true");
    assertThat(scanMetric(query, "filesSkipped")).isEqualTo(2);
    assertThat(scanMetric(query, "rowGroupsSkipped")).isPositive();
    assertThat(scanMetric(query, "rowsSkippedByPages")).isPositive();
    assertThat(scanMetric("SELECT sum(id) FROM t", "bytesRead") * 3)
        .isLessThan(scanMetric("SELECT max(text) FROM t", "bytesRead"));
  }

  @Test
  void oneFileIsReadByParallelTasks() {
    sql("CREATE TABLE t AS SELECT id, sha1(string(id)) AS text FROM range(0, 20000, 1, 1)");
    spark.conf().set("spark.sql.files.maxPartitionBytes", "100k");
    assertThat(spark.table("t").rdd().getNumPartitions()).isGreaterThan(3);
    assertThat(sql("SELECT count(*), count(DISTINCT id), count_if(text = sha1(string(id))) FROM t"))
        .containsExactly("20000|20000|20000");
    assertThat(sql("SELECT count(*) FROM t")).containsExactly("20000");
  }

  @Test
  void longListsAndChainsArePushed() {
    sql("CREATE TABLE t AS SELECT id FROM range(0, 1000, 1, 2)");
    String list =
        "SELECT count(*) FROM t WHERE id IN ("
            + IntStream.range(0, 3000).mapToObj(i -> "" + i * 2).collect(joining(","))
            + ")";
    String chain =
        "SELECT count(*) FROM t WHERE "
            + IntStream.range(0, 100).mapToObj(i -> "id = " + i * 2).collect(joining(" OR "));
    assertThat(sql(list)).containsExactly("500");
    assertThat(sql(chain)).containsExactly("100");
    assertThat(explain(list) + explain(chain)).doesNotContain("Filter ");
  }

  @Test
  void scansWithOtherFiltersAreNotReused() {
    sql("CREATE TABLE t AS SELECT id FROM range(10)");
    assertThat(
            sql(
                "SELECT (SELECT max(id) FROM t WHERE id < 3), (SELECT max(id) FROM t WHERE id <"
                    + " 7)"))
        .containsExactly("2|6");
  }

  @Test
  void damagedDataFileIsAnErrorThatNamesIt() throws IOException {
    sql("CREATE TABLE t AS SELECT id FROM range(0, 10, 1, 1)");
    Path file = filesUnder(folderOf("t"), ".parquet").get(0);
    Files.write(file, new byte[(int) Files.size(file)]);
    assertFails("SELECT * FROM t", file.getFileName().toString());
  }
}
