package com.benostreamdb.spark.compat.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import com.benostreamdb.spark.compat.sql.SqlInputRun.Outcome;
import com.benostreamdb.spark.compat.sql.SqlInputRun.Outcomes;
import com.benostreamdb.spark.compat.sql.SqlInputRun.Storage;
import com.benostreamdb.spark.compat.support.SparkSuite;
import com.benostreamdb.spark.compat.support.TestSpark;
import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestFactory;

/**
 * Spark's own SQL test inputs give the same rows on Parquet, on our tables, and on our tables with
 * indexes. The system property {@code compat.sql-inputs} chooses other files, by a regex.
 */
class SparkSqlInputsTest extends SparkSuite {
  private static final String CHOSEN = System.getProperty("compat.sql-inputs", "");
  private static final String SAMPLE =
      "(subquery/.*/(scalar-subquery-count-bug|exists-basic)|outer-join|having"
          + "|postgreSQL/select_having)\\.sql";
  private static final String ALL =
      "(subquery|postgreSQL)/.*|[^/]*(join|group|window|null|char|having|count|order-by)[^/]*"
          + "|(cte|except|except-all|intersect-all|union|limit|like-all|like-any|pivot|struct"
          + "|pred-pushdown)\\.sql";

  private FileSystem jar;
  private ExecutorService threads;
  private List<String> expectedDifferences;
  private int files;
  private int queries;
  private int withRows;
  private int scanned;
  private int throughIndex;

  @BeforeEach
  void openInputs() throws IOException, URISyntaxException {
    jar = FileSystems.newFileSystem(Path.of(System.getProperty("compat.sql-tests")));
    threads = Executors.newFixedThreadPool(Storage.values().length);
    expectedDifferences =
        Files.readAllLines(Path.of(getClass().getResource("/sql-input-differences.txt").toURI()));
  }

  @AfterEach
  void closeInputs() throws IOException {
    threads.shutdown();
    jar.close();
  }

  @TestFactory
  Stream<DynamicTest> sampleGivesTheRowsOfParquet() throws IOException {
    return compareFiles(SAMPLE, /* isAdaptiveWithCodegen= */ true);
  }

  @TestFactory
  @Tag("packaging")
  Stream<DynamicTest> everyInputGivesTheRowsOfParquet() throws IOException {
    return compareFiles(ALL, /* isAdaptiveWithCodegen= */ TestSpark.takesLongChecksOf("4.2"));
  }

  private Stream<DynamicTest> compareFiles(String usual, boolean isAdaptiveWithCodegen)
      throws IOException {
    Path inputs = jar.getPath("/sql-tests/inputs");
    List<DynamicTest> tests = new ArrayList<>();
    for (Path file : filesUnder(inputs, ".sql")) {
      String name = inputs.relativize(file).toString();
      if (name.matches(CHOSEN.isEmpty() ? usual : CHOSEN)) {
        tests.add(
            dynamicTest(name, () -> compare(SqlInput.read(inputs, name), isAdaptiveWithCodegen)));
      }
    }
    assertThat(tests).as("input files").isNotEmpty();
    if (CHOSEN.isEmpty()) {
      tests.add(dynamicTest("the queries read our tables and indexes", this::checkCoverage));
    }
    return tests.stream();
  }

  private void compare(SqlInput input, boolean isAdaptiveWithCodegen) throws Exception {
    String name = namespace + "_" + ++files;
    Map<Storage, Future<List<Outcomes>>> runs = new EnumMap<>(Storage.class);
    for (Storage storage : Storage.values()) {
      // Of the oracle, only the rows matter.
      boolean isUsual = isAdaptiveWithCodegen && storage == Storage.BENOSTREAM;
      runs.put(
          storage,
          threads.submit(
              () -> new SqlInputRun(storage, name, isUsual).run(input, jar.getPath("/"))));
    }
    List<String> differences = new ArrayList<>();
    for (int i = 0; i < input.statements().size(); i++) {
      String statement = input.statements().get(i).replaceAll("\\s+", " ");
      Outcome parquet = runs.get(Storage.PARQUET).get().get(i).plain();
      Outcome ours = runs.get(Storage.BENOSTREAM).get().get(i).plain();
      Outcome indexed = runs.get(Storage.BENOSTREAM).get().get(i).indexed();
      assertThat(ours.usesIndex()).as("an index that is switched off, in %s", statement).isFalse();
      if (parquet.agreesWith(ours) && parquet.agreesWith(indexed)) {
        count(parquet, ours, indexed);
      } else if (!isExpected(input.name(), statement) || !ours.agreesWith(indexed)) {
        differences.add(
            "%n%s: %s%n  Parquet:    %s%n  BenoStream: %s%n  indexed:    %s"
                .formatted(input.name(), statement, parquet, ours, indexed));
      }
    }
    assertThat(differences).withFailMessage(() -> String.join("", differences)).isEmpty();
  }

  private boolean isExpected(String file, String statement) {
    return expectedDifferences.stream()
        .filter(line -> line.startsWith(file + ": "))
        .anyMatch(line -> statement.contains(line.substring(file.length() + 2)));
  }

  private void count(Outcome parquet, Outcome ours, Outcome indexed) {
    if (parquet.hasRows() || parquet.result().get(0).startsWith("error")) {
      queries++;
    }
    if (parquet.hasRows() && !parquet.result().isEmpty()) {
      withRows++;
    }
    if (ours.plan().contains("BatchScan")) {
      scanned++;
    }
    if (indexed.usesIndex()) {
      throughIndex++;
    }
  }

  /** The inputs hold many queries that are meant to fail, or to find nothing. */
  private void checkCoverage() {
    System.out.printf(
        "%d files, %d queries: %d gave rows, %d used our scan, %d an index%n",
        files, queries, withRows, scanned, throughIndex);
    assertThat(withRows).as("queries that compared rows").isGreaterThan(queries / 2);
    assertThat(scanned).as("queries that used our scan").isGreaterThan(queries / 2);
    assertThat(throughIndex).as("queries that used an index").isGreaterThan(queries / 10);
  }
}
