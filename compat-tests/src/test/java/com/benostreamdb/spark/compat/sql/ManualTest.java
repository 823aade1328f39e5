package com.benostreamdb.spark.compat.sql;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.benostreamdb.spark.common.config.NativeMemory;
import com.benostreamdb.spark.common.config.SessionSettings;
import com.benostreamdb.spark.common.config.Setting;
import com.benostreamdb.spark.common.config.StreamSettings;
import com.benostreamdb.spark.common.config.TableSettings;
import com.benostreamdb.spark.common.config.WriteOptions;
import com.benostreamdb.spark.common.functions.SystemFunctions;
import com.benostreamdb.spark.compat.support.TestSpark;
import com.benostreamdb.spark.sql.procedures.Procedures;
import com.benostreamdb.spark.sql.tablefunctions.TableFunctions;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.Field;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Runs the manual's SQL as it is typed, and checks that the manual names what users can write. */
class ManualTest {
  private static final String REFERENCE = "reference.md";
  private static final List<String> LISTS = List.of(REFERENCE, "settings.md");
  private static final String FOREIGN_TABLE = "spark_catalog.default.events";
  private static final String SAMPLES = "sample-tables.md";
  private static final Pattern CHANGED_TABLE =
      Pattern.compile("^(?:CREATE TABLE|INSERT INTO|DELETE FROM) (\\w+)");

  /** What each page's examples take for granted. */
  private static final Map<String, List<String>> FIXTURES =
      Map.ofEntries(
          // The README of 0.1.0 reads those files.
          Map.entry("README.md", docsIn("/data/docs")),
          Map.entry("changing-rows.md", samples("users", "updates")),
          Map.entry("covering-indexes.md", samples("lineitem")),
          Map.entry(
              "foreign-tables.md",
              Stream.concat(
                      docsIn("/data/documents").stream(),
                      Stream.of(
                          "CREATE TABLE "
                              + FOREIGN_TABLE
                              + " USING parquet LOCATION '/data/events' AS SELECT id AS user_id"
                              + " FROM range(0, 100, 1, 1)"))
                  .toList()),
          Map.entry("getting-started.md", List.of()),
          Map.entry("graphs.md", samples("users", "cites")),
          Map.entry("iceberg.md", samples("t")),
          Map.entry("indexes.md", samples("docs")),
          Map.entry("maintenance.md", samples("t")),
          Map.entry("moving-from-iceberg.md", samples("docs")),
          Map.entry(SAMPLES, List.of()),
          Map.entry("scalar-indexes.md", samples("users")),
          Map.entry("streams.md", samples("t")),
          Map.entry("tables.md", List.of()),
          Map.entry("text-search.md", samples("docs")),
          Map.entry("troubleshooting.md", samples("docs")),
          Map.entry("tuning.md", samples("docs")),
          Map.entry("vector-indexes.md", samples("docs")),
          Map.entry("vector-search.md", samples("docs", "questions")));

  @TempDir Path folder;
  private SparkSession spark;

  /** The statements that make those of the manual's sample tables. */
  private static List<String> samples(String... tables) {
    Path page = Path.of(System.getProperty("compat.checkout"), "docs", SAMPLES);
    try {
      return ManualPage.read(page).statements().stream()
          .map(ManualPage.Statement::text)
          .filter(
              statement ->
                  CHANGED_TABLE
                      .matcher(statement)
                      .results()
                      .allMatch(table -> List.of(tables).contains(table.group(1))))
          .toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** The rows of the sample table {@code docs} as a folder of Parquet files. */
  private static List<String> docsIn(String path) {
    List<String> statements = new ArrayList<>(samples("docs"));
    statements.add("INSERT OVERWRITE DIRECTORY '" + path + "' USING parquet SELECT * FROM docs");
    statements.add("DROP TABLE docs");
    statements.add("USE spark_catalog.default");
    return statements;
  }

  /** The examples name {@code benostream.default}, so they get a warehouse of their own. */
  @BeforeEach
  void useNewWarehouse() {
    spark = TestSpark.sessionWithExtension();
    spark
        .conf()
        .set("spark.sql.catalog.benostream.warehouse", folder.resolve("warehouse").toString());
  }

  /** All sessions share the tables of Spark's own catalog. */
  @AfterEach
  void dropForeignTable() {
    run("The clean-up", "DROP TABLE IF EXISTS " + FOREIGN_TABLE);
    SparkSession.clearActiveSession();
  }

  static Stream<ManualPage> pagesWithSql() throws IOException {
    return ManualPage.all().stream().filter(ManualPage::hasSql);
  }

  static Stream<Arguments> pagesWithNewerSql() throws IOException {
    return pagesWithSql()
        .flatMap(
            page ->
                page.statements().stream()
                    .flatMap(statement -> statement.since().stream())
                    .distinct()
                    .map(since -> Arguments.of(page, since)));
  }

  @Test
  void exactlyThePagesWithSqlHaveFixtures() throws IOException {
    assertThat(pagesWithSql().map(ManualPage::name).toList())
        .containsExactlyInAnyOrderElementsOf(FIXTURES.keySet());
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("pagesWithSql")
  void examplesRunAsTyped(ManualPage page) {
    runExamples(
        page, page.statements().stream().filter(statement -> statement.since().isEmpty()).toList());
  }

  @ParameterizedTest(name = "{0} from Spark {1}")
  @MethodSource("pagesWithNewerSql")
  void examplesForANewerSparkRunThere(ManualPage page, String since) {
    assumeTrue(
        TestSpark.isAtLeast(since), "an example in " + page.name() + " needs Spark " + since);
    runExamples(
        page,
        page.statements().stream()
            .filter(statement -> statement.since().map(TestSpark::isAtLeast).orElse(true))
            .toList());
  }

  @Test
  void everyNameIsListedAndDescribed() throws IOException, IllegalAccessException {
    List<String> names = new ArrayList<>(settingKeys());
    SystemFunctions.all().forEach(function -> names.add(function.name()));
    TableFunctions.forEach((signature, plan) -> names.add(signature.name()));
    Procedures.in(new String[] {"system"}).forEach(procedure -> names.add(procedure.name()));
    assertThat(names).contains("upsert", "l2_distance", "knn_join", "add_index");

    String reference =
        textOf(ManualPage.all().stream().filter(page -> LISTS.contains(page.name())));
    String others =
        textOf(ManualPage.all().stream().filter(page -> !page.name().equals(REFERENCE)));
    assertThat(names.stream().filter(name -> !reference.contains("`" + name + "`")).toList())
        .as("the names that " + REFERENCE + " lacks")
        .isEmpty();
    assertThat(names.stream().filter(name -> !others.contains("`" + name)).toList())
        .as("the names that no page describes")
        .isEmpty();
  }

  @Test
  void everyLinkLeadsToAFileAndAHeading() throws IOException {
    List<String> broken = new ArrayList<>();
    for (ManualPage page : ManualPage.all()) {
      assertThat(page.anchors()).as("the headings of %s", page).isNotEmpty();
      for (String link : page.links()) {
        String[] parts = link.split("#", 2);
        Path file = parts[0].isEmpty() ? page.file() : page.file().resolveSibling(parts[0]);
        if (!Files.exists(file)
            || (parts.length == 2 && !ManualPage.read(file).anchors().contains(parts[1]))) {
          broken.add(page + ": " + link);
        }
      }
    }
    assertThat(broken).isEmpty();
  }

  private static String textOf(Stream<ManualPage> pages) {
    return pages.map(ManualPage::text).collect(joining("\n"));
  }

  private static List<String> settingKeys() throws IllegalAccessException {
    List<String> keys = new ArrayList<>();
    for (Class<?> holder :
        List.<Class<?>>of(
            NativeMemory.class,
            SessionSettings.class,
            StreamSettings.class,
            TableSettings.class,
            WriteOptions.class)) {
      for (Field field : holder.getDeclaredFields()) {
        if (field.getType().equals(Setting.class)) {
          field.setAccessible(true);
          keys.add(((Setting<?>) field.get(null)).key());
        }
      }
    }
    return keys;
  }

  private void runExamples(ManualPage page, List<ManualPage.Statement> statements) {
    assertThat(FIXTURES.keySet()).as("the pages that have a fixture").contains(page.name());
    assertThat(statements).as("the statements of %s", page.name()).isNotEmpty();
    for (String statement : FIXTURES.get(page.name())) {
      run("The fixture of " + page.name(), statement);
    }
    for (ManualPage.Statement statement : statements) {
      List<Row> rows = run(page.name(), statement.text());
      if (statement.givesRows()) {
        assertThat(rows).as("the rows in %s of: %s", page.name(), statement.text()).isNotEmpty();
      }
    }
  }

  private List<Row> run(String origin, String statement) {
    assertThat(statement)
        .as("%s may name no address, and no path outside /data", origin)
        .doesNotContain("://")
        .doesNotContainPattern("['\"`]/(?!data/)");
    try {
      return spark.sql(statement.replace("/data/", folder + "/")).collectAsList();
    } catch (Exception e) {
      throw new AssertionError(origin + " fails at: " + statement, e);
    }
  }
}
