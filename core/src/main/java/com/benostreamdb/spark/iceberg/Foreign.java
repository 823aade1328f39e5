package com.benostreamdb.spark.iceberg;

import com.benostreamdb.spark.api.FileSlice;
import com.benostreamdb.spark.api.TableContext;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.jspecify.annotations.Nullable;

/**
 * What stands beside a table of another catalog or format.
 *
 * @param folder holds all that we keep about the table
 * @param obstacles for each top-level column that cannot be read as the table's own reader would,
 *     why
 * @param plain set unless it is an Iceberg table
 */
public record Foreign(String folder, Map<String, String> obstacles, @Nullable PlainFiles plain) {
  /**
   * Files that no snapshot lists, whose columns go by their {@code names}.
   *
   * @param leftToSpark by path, the top-level columns that only Spark reads from a file
   * @param refusal why no index may be built on the files
   */
  public record PlainFiles(
      List<LiveFile> files,
      List<TableContext.MappedField> names,
      @Nullable SparkReader reader,
      Map<String, Set<String>> leftToSpark,
      @Nullable String refusal) {}

  /** Reads files that the engine does not. Their rows are not counted: each file claims one. */
  public interface SparkReader {
    /**
     * The table's columns, and the file's number under the name of {@link RowFields#FILE_NUMBER}.
     */
    LogicalPlan rowsOf(List<LiveFile> files);

    /** All besides a file's content that decides the values of these columns. */
    String howItReads(List<String> columns);

    /** Whether reading other columns could give other rows. */
    boolean dependsOnColumnsRead();
  }

  public void checkIndexable() {
    if (plain != null && plain.refusal() != null) {
      throw new UnsupportedOperationException(plain.refusal());
    }
  }

  /** Those of the rows whose files an index on these top-level columns can cover. */
  public List<FileSlice> indexable(List<FileSlice> rows, List<String> columns) {
    checkIndexable();
    if (plain == null) {
      return rows;
    }
    Map<String, Set<String>> leftToSpark = plain.leftToSpark();
    return rows.stream()
        .filter(
            slice ->
                Collections.disjoint(leftToSpark.getOrDefault(slice.path(), Set.of()), columns))
        .toList();
  }

  public static String indexesIn(String folder) {
    return folder + "/indexes";
  }
}
