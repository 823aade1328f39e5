package com.benostreamdb.spark.common.config;

import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.spark.sql.internal.SQLConf;

/** The settings of a Spark session. */
public final class SessionSettings {
  public static final Setting<Boolean> AUTO_EXTENSION =
      Setting.flag("spark.benostream.extensions.auto", true);

  public static final Setting<Integer> SEARCH_EF =
      Setting.count("spark.benostream.search.ef", 200, 1, 1_000_000);
  public static final Setting<Double> SEARCH_RECALL =
      Setting.share("spark.benostream.search.recall", 0.97, 0.01, 1);
  public static final Setting<Integer> SEARCH_TASK_ROWS =
      Setting.count("spark.benostream.search.task-rows", 1 << 25, 1, Integer.MAX_VALUE);
  public static final Setting<Boolean> SEARCH_EXACT =
      Setting.flag("spark.benostream.search.exact", false);
  public static final Setting<Boolean> REQUIRE_INDEX =
      Setting.flag("spark.benostream.search.require-index", false);
  public static final Setting<Boolean> LOOKUPS =
      Setting.flag("spark.benostream.index.lookups", true);
  public static final Setting<Boolean> FOREIGN_SCANS =
      Setting.flag("spark.benostream.index.foreign-tables", true);

  /** Which covering indexes serve queries. */
  public enum Covering {
    NONE,
    OF_TABLES,
    ALL
  }

  public static final Setting<Covering> COVERING =
      Setting.choice(
          "spark.benostream.index.covering",
          Covering.OF_TABLES,
          Map.of("none", Covering.NONE, "tables", Covering.OF_TABLES, "all", Covering.ALL));

  public static final Setting<Long> BUILD_MEMORY =
      Setting.bytes("spark.benostream.index.build-memory").byDefault("512m");
  public static final Setting<Long> CACHE_SIZE =
      Setting.bytes("spark.benostream.index.cache-size").byDefault("8g");
  public static final Setting<Boolean> DRIVER_ANSWERS =
      Setting.flag("spark.benostream.driver.answers", true);
  public static final Setting<Long> DRIVER_INDEX_SIZE =
      Setting.bytes("spark.benostream.driver.max-index-size").byDefault("2g");
  public static final Setting<Long> GRACE_PERIOD =
      Setting.millis("spark.benostream.index.grace-period").byDefault("1h");

  public static final Setting<Long> ORPHAN_MIN_AGE =
      Setting.millis("spark.benostream.orphans.min-age").byDefault("24h");

  public static final Setting<Long> GRAPH_MEMORY =
      Setting.bytes("spark.benostream.graph.memory").byDefault("1g");
  public static final Setting<Integer> GRAPH_LOCAL_EDGES =
      Setting.count("spark.benostream.graph.max-local-edges", 100_000_000, 0, Integer.MAX_VALUE);

  public static final Setting<DeviceName> GPU_DEVICE =
      DeviceName.setting("spark.benostream.gpu.device");
  public static final Setting<Long> GPU_MEMORY =
      Setting.bytes("spark.benostream.gpu.memory").byDefault("256m");
  public static final Setting<Long> GPU_MIN_WORK =
      Setting.atLeast("spark.benostream.gpu.min-work", 2_000_000_000L, 0);

  /** Not a user's: it tells a session's tasks from those of others. */
  public static final String SCOPE_TOKEN = "spark.benostream.scope-token";

  private static final String PREFIX = "spark.benostream";
  private static final String WAREHOUSE = "spark.benostream.warehouse";

  /** A setting, with what it means to a user. */
  public record Documented(Setting<?> setting, String meaning) {}

  /** Every setting that a user may give. docs/settings.md is generated from this. */
  public static final List<Documented> ALL =
      List.of(
          new Documented(
              SEARCH_EF,
              "The candidates that an HNSW search keeps. A higher value raises recall and latency."
                  + " It never caps k"),
          new Documented(
              SEARCH_RECALL,
              "The mean recall that an `ivf_rq` search aims for. At 1 it scans all lists"),
          new Documented(SEARCH_EXACT, "Makes vector searches exact, by using no vector index"),
          new Documented(
              REQUIRE_INDEX,
              "Fails a top-k search or join that would use no index, with the reason. An index that"
                  + " covers no row counts as none, but one whose files are missing still counts"),
          new Documented(
              SEARCH_TASK_ROWS,
              "The rows of an `ivf_rq` index that one task searches. A larger run is divided by its"
                  + " lists among up to 256 tasks"),
          new Documented(LOOKUPS, "Lets filters and joins use scalar indexes"),
          new Documented(
              FOREIGN_SCANS,
              "Lets queries on foreign tables use their indexes. `false` leaves every such query to"
                  + " Spark"),
          new Documented(
              COVERING,
              "The covering indexes that queries use: none, those of tables, or also those of the"
                  + " Hyperspace API"),
          new Documented(
              BUILD_MEMORY,
              "The native memory of each build task, within the budget. It sets the size of a"
                  + " segment, and fewer segments search faster. For `ivf_rq` it bounds the number"
                  + " of lists and the size of their files instead"),
          new Documented(
              CACHE_SIZE,
              "The disk space under `spark.local.dir` in which each executor keeps segments, or the"
                  + " blocks that it has read of them. A larger segment is copied for each search."
                  + " Sessions share the cache, at the largest size that any of them asks for"),
          new Documented(
              GRACE_PERIOD,
              "How long replaced segments are kept for running queries. The next change to the"
                  + " table's indexes, `expire_snapshots` or `remove_orphan_files` then deletes"
                  + " them"),
          new Documented(
              DRIVER_ANSWERS, "Lets the driver answer small queries without starting a job"),
          new Documented(
              DRIVER_INDEX_SIZE,
              "The most that the driver copies of `hnsw`, text or sparse segments to answer a query"
                  + " itself. The default admits what one task searches"),
          new Documented(
              GRAPH_MEMORY,
              "The memory of a traversal in the mode `out_of_core`. In the other modes, half of it"
                  + " bounds the edges that are indexed at once"),
          new Documented(
              GRAPH_LOCAL_EDGES,
              "The most edges that the mode `auto` gives to one task. A larger graph is processed"
                  + " by Spark's jobs"),
          new Documented(GPU_DEVICE, "The GPU of a task that Spark has given none"),
          new Documented(
              GPU_MEMORY,
              "The device memory of each task, which sets the size of its chunks. They shrink if"
                  + " the device has less. The task holds about as much native memory"),
          new Documented(
              GPU_MIN_WORK,
              "The multiplications that a batch of queries does on the CPU before it turns to the"
                  + " GPU, and the least that a segment's quantizer must need to be trained there"),
          new Documented(
              ORPHAN_MIN_AGE,
              "The least age of a file that `remove_orphan_files` may delete. Keep it above your"
                  + " longest write"),
          new Documented(
              NativeMemory.BUDGET,
              "The budget of the engine's heap in each JVM. Set it when the application starts."
                  + " Unset, it follows the container's memory overhead or the task slots"),
          new Documented(
              AUTO_EXTENSION,
              "Lets the jar switch its session extension on. Spark reads it once, when its context"
                  + " starts"));

  private static final List<String> KEYS =
      Stream.concat(
              ALL.stream().map(documented -> documented.setting().key()),
              // Programs for BenoStreamDB's connector set these, which only tune it.
              Stream.of("spark.benostream.write.batchSize", "spark.benostream.split.maxSize"))
          .toList();

  private SessionSettings() {}

  /** For a statement that uses BenoStream. Others, such as the RESET that mends it, go on. */
  public static void refuseUnknown() {
    NativeMemory.refuseBudgetOfSession();
    for (String key : SQLConf.get().settings().keySet().toArray(new String[0])) {
      if (key.equals(WAREHOUSE)) {
        throw new IllegalArgumentException(
            "The setting "
                + WAREHOUSE
                + " would not move any table. Give the folder as spark.sql.catalog.NAME.warehouse");
      }
      if (key.regionMatches(/* ignoreCase= */ true, 0, PREFIX, 0, PREFIX.length())
          && !KEYS.contains(key)
          && !key.equals(SCOPE_TOKEN)) {
        throw new IllegalArgumentException(
            "Unknown setting '"
                + key
                + "'. The nearest is "
                + KnownNames.nearest(key, KEYS)
                + ". Remove it with RESET, or where Spark is started");
      }
    }
  }

  /** Throws for the first setting of a search or a lookup whose name or value is not valid. */
  public static void validateSearchSettings() {
    refuseUnknown();
    List.of(SEARCH_EF, SEARCH_RECALL, SEARCH_TASK_ROWS, SEARCH_EXACT, LOOKUPS, CACHE_SIZE)
        .forEach(Setting::current);
  }

  /** Compares names as the session does. */
  public static boolean sameName(String first, String second) {
    return SQLConf.get().caseSensitiveAnalysis()
        ? first.equals(second)
        : first.equalsIgnoreCase(second);
  }
}
