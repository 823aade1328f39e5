package com.benostreamdb.spark.write.maintenance;

import com.benostreamdb.spark.common.config.KnownNames;
import com.benostreamdb.spark.common.config.Setting;
import com.benostreamdb.spark.common.config.TableSettings;
import com.benostreamdb.spark.source.iceberg.IcebergSnapshot;
import com.benostreamdb.spark.write.rewrite.FileGroup;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The options of {@code rewrite_data_files}, under Iceberg's names and with its defaults. */
public record RewriteOptions(Map<String, String> given, long tableFileBytes) {
  private static final Setting<Long> TARGET = Setting.bytes("target-file-size-bytes");
  private static final Setting<Long> MIN_SIZE = Setting.atLeast("min-file-size-bytes", 0, 0);
  private static final Setting<Long> MAX_SIZE = Setting.bytes("max-file-size-bytes");
  static final Setting<Integer> MIN_INPUT_FILES = positive("min-input-files", 5);
  static final Setting<Boolean> REWRITE_ALL = Setting.flag("rewrite-all", false);
  static final Setting<Long> MAX_GROUP_BYTES =
      Setting.bytes("max-file-group-size-bytes").byDefault("100g");
  static final Setting<Long> MAX_GROUP_FILES =
      Setting.atLeast("max-file-group-input-files", Long.MAX_VALUE, 1);
  static final Setting<Integer> MAX_FILES = positive("max-files-to-rewrite", Integer.MAX_VALUE);
  static final Setting<Integer> DELETE_FILES =
      Setting.count("delete-file-threshold", Integer.MAX_VALUE, 0, Integer.MAX_VALUE);
  static final Setting<Double> DELETED_SHARE =
      Setting.share("delete-ratio-threshold", 0.3, Double.MIN_VALUE, 1);
  static final Setting<Integer> SPEC_ID = Setting.count("output-spec-id", -1, 0, Integer.MAX_VALUE);
  static final Setting<Boolean> REMOVES_DANGLING = Setting.flag("remove-dangling-deletes", false);
  private static final Setting<Boolean> PARTIAL = Setting.flag("partial-progress.enabled", false);
  private static final Setting<Integer> MAX_COMMITS = positive("partial-progress.max-commits", 10);
  static final Setting<Integer> MAX_FAILED_COMMITS =
      Setting.count("partial-progress.max-failed-commits", Integer.MAX_VALUE, 0, Integer.MAX_VALUE);
  static final Setting<Integer> CONCURRENT_GROUPS =
      Setting.count("max-concurrent-file-group-rewrites", 0, 1, Integer.MAX_VALUE);
  static final Setting<Comparator<FileGroup>> JOB_ORDER = jobOrder();

  /** They tune how Iceberg gets the same rows into the same files. */
  private static final List<Setting<?>> WITHOUT_EFFECT =
      List.of(
          Setting.flag("use-starting-sequence-number", true),
          Setting.share("compression-factor", 1, Double.MIN_VALUE, Double.MAX_VALUE),
          positive("shuffle-partitions-per-file", 1),
          positive("var-length-contribution", 8),
          positive("max-output-size", 1));

  public RewriteOptions {
    List<Setting<?>> known =
        new ArrayList<>(
            List.of(
                TARGET,
                MIN_SIZE,
                MAX_SIZE,
                MIN_INPUT_FILES,
                REWRITE_ALL,
                MAX_GROUP_BYTES,
                MAX_GROUP_FILES,
                MAX_FILES,
                DELETE_FILES,
                DELETED_SHARE,
                SPEC_ID,
                REMOVES_DANGLING,
                PARTIAL,
                MAX_COMMITS,
                MAX_FAILED_COMMITS,
                CONCURRENT_GROUPS,
                JOB_ORDER));
    known.addAll(WITHOUT_EFFECT);
    List<String> names = known.stream().map(Setting::key).toList();
    for (String name : given.keySet()) {
      if (!names.contains(name)) {
        throw KnownNames.unknown("rewrite option", name, names);
      }
    }
    known.forEach(setting -> setting.from(given));
  }

  public static RewriteOptions of(IcebergSnapshot table, Map<String, String> given) {
    RewriteOptions options =
        new RewriteOptions(given, TableSettings.TARGET_FILE_SIZE.from(table.properties()));
    if (options.minBytes() >= options.targetBytes()
        || options.targetBytes() >= options.maxBytes()) {
      throw new IllegalArgumentException(
          "The target file size, "
              + options.targetBytes()
              + ", has to lie between "
              + MIN_SIZE.key()
              + " and "
              + MAX_SIZE.key()
              + ". Correct one of them");
    }
    return options;
  }

  /** Each data file gets one delete file, all in one commit, so no size or limit can be kept. */
  public static RewriteOptions ofDeletes(Map<String, String> given) {
    List<String> names =
        Stream.of(REWRITE_ALL, MIN_INPUT_FILES, CONCURRENT_GROUPS, JOB_ORDER)
            .map(Setting::key)
            .toList();
    for (String name : given.keySet()) {
      if (!names.contains(name)) {
        throw KnownNames.unknown("option for delete files", name, names);
      }
    }
    return new RewriteOptions(given, /* tableFileBytes= */ 0);
  }

  private static Setting<Integer> positive(String name, int usual) {
    return Setting.count(name, usual, 1, Integer.MAX_VALUE);
  }

  private static Setting<Comparator<FileGroup>> jobOrder() {
    Comparator<FileGroup> none = Comparator.comparingInt(group -> 0);
    Comparator<FileGroup> bytes = Comparator.comparingLong(FileGroup::bytes);
    Comparator<FileGroup> files = Comparator.comparingInt(group -> group.files().size());
    return Setting.choice(
        "rewrite-job-order",
        none,
        Map.of(
            "none",
            none,
            "bytes-asc",
            bytes,
            "bytes-desc",
            bytes.reversed(),
            "files-asc",
            files,
            "files-desc",
            files.reversed()));
  }

  <T> T get(Setting<T> option) {
    return option.from(given);
  }

  long targetBytes() {
    return given.containsKey(TARGET.key()) ? get(TARGET) : tableFileBytes;
  }

  /** A smaller file is worth rewriting. */
  long minBytes() {
    return given.containsKey(MIN_SIZE.key())
        ? get(MIN_SIZE)
        : (long) (0.75 * (double) targetBytes());
  }

  /** So is a larger one. */
  long maxBytes() {
    return given.containsKey(MAX_SIZE.key())
        ? get(MAX_SIZE)
        : (long) Math.ceil(1.8 * (double) targetBytes());
  }

  int maxCommits() {
    return get(PARTIAL) ? get(MAX_COMMITS) : 1;
  }
}
