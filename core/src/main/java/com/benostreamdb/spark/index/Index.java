package com.benostreamdb.spark.index;

import com.benostreamdb.spark.api.FileSlice;
import com.benostreamdb.spark.types.TableField;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.Schema;

/**
 * One index, as its log stores it.
 *
 * @param options what the user chose, with the defaults filled in
 * @param learnt what builds found out about the data, such as its dimension
 */
public record Index(
    String id,
    String name,
    String algorithm,
    List<Integer> fieldIds,
    Map<String, String> options,
    Map<String, String> learnt,
    State state,
    List<Segment> segments) {
  public enum State {
    ACTIVE,
    DELETED
  }

  /** An immutable file that covers the rows of its slices, numbered in order from zero. */
  public record Segment(String path, long sizeBytes, List<FileSlice> slices) {}

  public long sizeBytes() {
    return segments.stream().mapToLong(Segment::sizeBytes).sum();
  }

  /** Empty if the table no longer has all of them. */
  public List<TableField> columns(Schema schema) {
    List<TableField> columns =
        fieldIds.stream().flatMap(field -> TableField.withId(schema, field).stream()).toList();
    return columns.size() == fieldIds.size() ? columns : List.of();
  }

  boolean hasDefinitionOf(Index other) {
    return algorithm.equals(other.algorithm)
        && fieldIds.equals(other.fieldIds)
        && options.equals(other.options);
  }

  Index withState(State newState) {
    return new Index(id, name, algorithm, fieldIds, options, learnt, newState, segments);
  }

  Index withContent(Map<String, String> newLearnt, List<Segment> newSegments) {
    return new Index(id, name, algorithm, fieldIds, options, newLearnt, state, newSegments);
  }
}
