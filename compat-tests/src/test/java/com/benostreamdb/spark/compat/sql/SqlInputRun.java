package com.benostreamdb.spark.compat.sql;

import static java.util.regex.Pattern.CASE_INSENSITIVE;
import static java.util.regex.Pattern.DOTALL;
import static java.util.stream.Collectors.joining;

import com.benostreamdb.spark.compat.support.TestSpark;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.spark.SparkThrowable;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.api.java.UDF2;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/**
 * Runs one of Spark's SQL test inputs in a session and a database of its own, with its tables, and
 * its views of literal rows, in one kind of storage.
 */
final class SqlInputRun {
  enum Storage {
    PARQUET,
    BENOSTREAM
  }

  /** What a statement gave: its sorted rows, its error condition, or the reason for no run. */
  record Outcome(List<String> result, boolean hasRows, String plan, String message) {
    static Outcome of(String result) {
      return new Outcome(List.of(result), false, "", "");
    }

    boolean agreesWith(Outcome other) {
      return result.equals(other.result);
    }

    boolean usesIndex() {
      return USES_INDEX.matcher(plan).find();
    }

    @Override
    public String toString() {
      return result.stream().limit(30).collect(joining("; ", result.size() + " lines: ", " "))
          + message;
    }
  }

  /** What a statement gave with the indexes switched off, and with them on. */
  record Outcomes(Outcome plain, Outcome indexed) {
    Outcomes(Outcome both) {
      this(both, both);
    }
  }

  private static final String LOOKUPS = "spark.benostream.index.lookups";
  private static final Pattern USES_INDEX = Pattern.compile("index=(?!none)");
  private static final Pattern REPORT = pattern("(desc|describe|show|explain)\\b.*");
  private static final Pattern QUERY = pattern("[(\\s]*(select|with|values|from|table)\\b.*");
  private static final Pattern CLOCK = pattern("\\b(current_(date|time|timestamp)|now\\(|curdate)");
  private static final Pattern FORMAT = pattern("\\busing\\s+(parquet|json|csv|orc)\\b");
  private static final Pattern NEW_DATABASE = pattern("create\\s+(?:schema|database)\\s+(\\w+)");
  private static final Pattern NEW_VIEW =
      pattern("create\\s+(?:or\\s+replace\\s+)?((?:temp(?:orary)?\\s+)?view)\\s+([\\w.]+).*");
  private static final Pattern INSERT = pattern("\\binsert\\s+into\\s+(?:table\\s+)?(\\w+)");
  private static final Pattern CONDITIONS = pattern("\\b(where|on|using|having)\\b.*");

  /** A table in the text of an analyzed plan, which includes its subqueries. */
  private static final Pattern RELATION =
      Pattern.compile("Relation(?:V2\\[.*?\\])? (spark_catalog\\.\\w+\\.\\w+)");

  /** Runtime filters and recursion, which may use an index that the plan does not name. */
  private static final Pattern PLANNED_LATER = Pattern.compile("dynamicpruning|UnionLoop");

  /** Types that Parquet or Iceberg cannot hold. */
  private static final Pattern UNSTORABLE = pattern("\\b(void|interval|collate)\\b|struct<>");

  private static final Pattern INDEXABLE =
      Pattern.compile("boolean|int|bigint|float|double|decimal.*|string|binary|date|timestamp.*");

  private static final String WISCONSIN_COLUMNS =
      "unique1 INT, unique2 INT, two INT, four INT, ten INT, twenty INT, hundred INT, thousand INT,"
          + " twothousand INT, fivethous INT, tenthous INT, odd INT, even INT, stringu1 STRING,"
          + " stringu2 STRING, string4 STRING";

  private record DataFile(String name, String columns) {}

  /** The tables that Spark's own suite loads before it runs an input. */
  private static final Map<String, DataFile> DATA_FILES =
      Map.of(
          "aggtest", new DataFile("agg.data", "a INT, b FLOAT"),
          "onek", new DataFile("onek.data", WISCONSIN_COLUMNS),
          "tenk1", new DataFile("tenk.data", WISCONSIN_COLUMNS));

  private final SparkSession spark = TestSpark.sessionWithExtension();
  private final Storage storage;
  private final String provider;
  private final String database;
  private final Set<String> indexed = new HashSet<>();
  private final Set<String> insertedInto = new HashSet<>();
  private int storedViews;

  /** Compiling a tiny query and planning it again outlast it, so a run may leave both out. */
  SqlInputRun(Storage storage, String name, boolean isAdaptiveWithCodegen) {
    this.storage = storage;
    this.provider = storage == Storage.PARQUET ? "parquet" : "benostream";
    this.database = name + "_" + storage.name().toLowerCase(Locale.ROOT);
    // Spark 4 would compile generated code again for each session, and once more in its tasks.
    spark.conf().set("spark.sql.artifact.isolation.enabled", false);
    // Each query would format its plan.
    spark.conf().set("spark.sql.ui.explainMode", "simple");
    if (!isAdaptiveWithCodegen) {
      spark.conf().set("spark.sql.adaptive.enabled", false);
      spark.conf().set("spark.sql.codegen.wholeStage", false);
      spark.conf().set("spark.sql.codegen.factoryMode", "NO_CODEGEN");
    }
    if (storage == Storage.BENOSTREAM) {
      spark
          .conf()
          .set(
              "spark.sql.catalog.spark_catalog", "com.benostreamdb.spark.BenoStreamSessionCatalog");
    }
    spark.conf().set("spark.sql.sources.default", provider);
    spark.conf().set("spark.sql.legacy.createHiveTableByDefault", false);
    spark.conf().set("spark.sql.maxMetadataStringLength", 10_000);
    // With one task, a query that leaves the order of rows open mostly gets the same one.
    spark.conf().set("spark.sql.shuffle.partitions", 1);
    spark.conf().set("spark.sql.leafNodeDefaultParallelism", 1);
    spark.udf().register("vol", (UDF1<String, String>) text -> text, DataTypes.StringType);
    spark
        .udf()
        .register(
            "boolne",
            (UDF2<Boolean, Boolean, Boolean>) (a, b) -> (a == null || b == null) ? null : a ^ b,
            DataTypes.BooleanType);
  }

  /** {@code jar} is the root of Spark's tests jar. */
  List<Outcomes> run(SqlInput input, Path jar) throws IOException {
    String text = String.join("\n", input.statements());
    List<String> databases = NEW_DATABASE.matcher(text).results().map(m -> m.group(1)).toList();
    spark.sql("CREATE DATABASE " + database);
    try {
      spark.sql("USE " + database);
      loadTablesNamedIn(text, jar);
      List<Outcomes> outcomes = new ArrayList<>();
      for (String written : input.statements()) {
        String statement =
            NEW_VIEW.matcher(written).matches()
                ? written
                : FORMAT.matcher(written).replaceAll("USING " + provider);
        // The two runs share one metastore.
        for (String other : databases) {
          statement = word(other).matcher(statement).replaceAll(database + "_" + other);
        }
        outcomes.add(run(statement));
      }
      return outcomes;
    } finally {
      spark.sql("USE default");
      spark.sql("DROP DATABASE " + database + " CASCADE");
      databases.forEach(
          other -> spark.sql("DROP DATABASE IF EXISTS " + database + "_" + other + " CASCADE"));
    }
  }

  private void loadTablesNamedIn(String text, Path jar) throws IOException {
    if (word("testdata").matcher(text).find()) {
      spark.sql("CREATE TABLE testdata AS SELECT int(id) key, string(id) value FROM range(1, 101)");
    }
    for (Map.Entry<String, DataFile> table : DATA_FILES.entrySet()) {
      if (word(table.getKey()).matcher(text).find()) {
        List<String> lines =
            Files.readAllLines(jar.resolve("test-data/postgresql/" + table.getValue().name()));
        spark.createDataset(lines, Encoders.STRING()).createOrReplaceTempView("data_file");
        spark.sql(
            "CREATE TABLE %s AS SELECT inline(array(from_csv(value, '%s', map('sep', '\\t')))) FROM data_file"
                .formatted(table.getKey(), table.getValue().columns()));
      }
    }
  }

  private Outcomes run(String statement) {
    if (REPORT.matcher(statement).matches()) {
      return new Outcomes(Outcome.of("a report, whose form depends on the kind of table"));
    }
    boolean isQuery = QUERY.matcher(statement).matches() && !INSERT.matcher(statement).find();
    return isQuery ? query(statement) : new Outcomes(command(statement));
  }

  private Outcome command(String statement) {
    try {
      spark.sql(statement);
    } catch (Exception e) {
      // Spark's two kinds of catalog name the same refusal differently.
      return new Outcome(List.of("failed"), false, "", firstLine(e));
    }
    Matcher view = NEW_VIEW.matcher(statement);
    if (view.matches()) {
      store(view.group(1), view.group(2));
    }
    Matcher insert = INSERT.matcher(statement);
    if (insert.find()) {
      insertedInto.add(qualified(insert.group(1)));
    }
    return Outcome.of("done");
  }

  /** Moves the rows of a view that reads no table into one. */
  private void store(String kind, String view) {
    Dataset<Row> rows = spark.table(view);
    StructType columns = rows.schema();
    if (!tablesOf(rows).isEmpty() || UNSTORABLE.matcher(columns.sql()).find()) {
      return;
    }
    String table = database + ".stored_" + ++storedViews;
    spark.sql("CREATE TABLE " + table + " AS SELECT /*+ COALESCE(1) */ * FROM " + view);
    spark.sql("CREATE OR REPLACE %s %s AS SELECT * FROM %s".formatted(kind, view, table));
  }

  private Outcomes query(String statement) {
    Dataset<Row> query;
    try {
      query = spark.sql(statement);
    } catch (Exception e) {
      return new Outcomes(failure(e));
    }
    List<String> tables = tablesOf(query);
    if (tables.isEmpty()) {
      return new Outcomes(Outcome.of("reads no table"));
    }
    if (!query.queryExecution().analyzed().deterministic() || CLOCK.matcher(statement).find()) {
      return new Outcomes(Outcome.of("depends on chance or the time"));
    }
    boolean isStale = false;
    for (String table : tables) {
      if (storage == Storage.BENOSTREAM) {
        isStale |= index(table, statement);
      } else if (insertedInto.remove(table)) {
        keepOrderOfInserts(table);
        isStale = true;
      }
    }
    Outcome outcome = collect(isStale ? () -> spark.sql(statement) : () -> query);
    return storage == Storage.BENOSTREAM && mayOweToIndexes(outcome)
        ? new Outcomes(withoutIndexes(statement), outcome)
        : new Outcomes(outcome);
  }

  /** A failure leaves no plan that could tell. */
  private static boolean mayOweToIndexes(Outcome outcome) {
    return !outcome.hasRows()
        || outcome.usesIndex()
        || PLANNED_LATER.matcher(outcome.plan()).find();
  }

  private Outcome withoutIndexes(String statement) {
    spark.conf().set(LOOKUPS, false);
    try {
      return collect(() -> spark.sql(statement));
    } finally {
      spark.conf().unset(LOOKUPS);
    }
  }

  private Outcome collect(Supplier<Dataset<Row>> analyzed) {
    try {
      Dataset<Row> query = analyzed.get();
      List<String> rows = query.collectAsList().stream().map(SqlInputRun::show).sorted().toList();
      String plan =
          storage == Storage.BENOSTREAM ? query.queryExecution().executedPlan().toString() : "";
      return new Outcome(rows, true, plan, "");
    } catch (Exception e) {
      return failure(e);
    }
  }

  /** Indexes each column that the query may test, with two kinds in turn. True if any is new. */
  private boolean index(String table, String statement) {
    Matcher conditions = CONDITIONS.matcher(statement);
    if (!conditions.find()) {
      return false;
    }
    int before = indexed.size();
    for (StructField column : spark.table(table).schema().fields()) {
      if (INDEXABLE.matcher(column.dataType().catalogString()).matches()
          && word(column.name()).matcher(conditions.group()).find()
          && indexed.add(table + "." + column.name())) {
        spark.sql(
            "CREATE INDEX i%d ON %s USING %s (`%s`)"
                .formatted(
                    indexed.size(),
                    table,
                    indexed.size() % 4 == 0 ? "bloom" : "bitmap",
                    column.name()));
      }
    }
    return indexed.size() > before;
  }

  /** Spark reads equal files in the order of their random names, which would vary the answers. */
  private void keepOrderOfInserts(String table) {
    Dataset<Row> rows =
        spark.sql(
            "SELECT * FROM "
                + table
                + " ORDER BY _metadata.file_modification_time, _metadata.row_index");
    spark
        .createDataFrame(rows.collectAsList(), rows.schema())
        .write()
        .mode("overwrite")
        .insertInto(table);
  }

  private String qualified(String table) {
    return ("spark_catalog." + database + "." + table).toLowerCase(Locale.ROOT);
  }

  private static List<String> tablesOf(Dataset<Row> query) {
    return RELATION
        .matcher(query.queryExecution().analyzed().treeString())
        .results()
        .map(relation -> relation.group(1).toLowerCase(Locale.ROOT))
        .distinct()
        .toList();
  }

  @SuppressWarnings("deprecation") // Spark 3.5 has no getCondition.
  private static Outcome failure(Exception error) {
    String condition = error.getClass().getName();
    for (Throwable cause = error; cause != null; cause = cause.getCause()) {
      if (cause instanceof SparkThrowable known && known.getErrorClass() != null) {
        condition = known.getErrorClass();
      }
    }
    return new Outcome(List.of("error " + condition), false, "", firstLine(error));
  }

  private static String firstLine(Exception error) {
    return error.toString().lines().findFirst().orElse("");
  }

  private static String show(Object value) {
    List<String> parts = new ArrayList<>();
    if (value instanceof Row row) {
      for (int i = 0; i < row.size(); i++) {
        parts.add(show(row.get(i)));
      }
    } else if (value instanceof scala.collection.Iterable<?> items) {
      items.foreach(item -> parts.add(show(item)));
    } else {
      return value instanceof byte[] bytes ? Arrays.toString(bytes) : String.valueOf(value);
    }
    return "[" + String.join("|", parts) + "]";
  }

  private static Pattern word(String word) {
    return pattern("\\b" + Pattern.quote(word) + "\\b");
  }

  private static Pattern pattern(String regex) {
    return Pattern.compile(regex, CASE_INSENSITIVE | DOTALL);
  }
}
