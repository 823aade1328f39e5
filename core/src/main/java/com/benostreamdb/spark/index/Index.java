package com.benostreamdb.spark.index;

import com.benostreamdb.spark.api.FileSlice;
import com.benostreamdb.spark.types.TableField;
import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonInclude;
import java.io.Serializable;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.jspecify.annotations.Nullable;

/**
 * One index, as its log stores it.
 *
 * @param sequence its place in the order of creation, from 1. It is 0 until the log has the index,
 *     and for one that format 1 recorded
 * @param includedIds the further columns that it holds a copy of
 * @param options what the user chose, with the defaults filled in
 * @param learnt what builds found out about the data, such as its dimension
 * @param origin set if the log is not that of one table
 */
public record Index(
    String id,
    String name,
    long sequence,
    String algorithm,
    List<Integer> fieldIds,
    @JsonInclude(JsonInclude.Include.NON_EMPTY) List<Integer> includedIds,
    Map<String, String> options,
    Map<String, String> learnt,
    State state,
    List<Segment> segments,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Origin origin) {
  public static final String COVERING = "covering";

  /** Indexes whose order was not recorded come first, by name. */
  public static final Comparator<Index> OLDEST_FIRST =
      Comparator.comparingLong(Index::sequence).thenComparing(Index::name);

  public enum State {
    ACTIVE,
    DELETED
  }

  /**
   * Covers the rows of its slices, numbered in order from zero, and never changes.
   *
   * @param path a file, or the folder of the {@code parts}
   * @param formatVersion that of the file, which is 1 if the log states none
   */
  public record Segment(
      String path,
      long sizeBytes,
      List<FileSlice> slices,
      @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable List<Part> parts,
      int formatVersion) {
    public Segment {
      formatVersion = Math.max(1, formatVersion);
    }

    public Segment(
        String path, long sizeBytes, List<FileSlice> slices, @Nullable List<Part> parts) {
      this(path, sizeBytes, slices, parts, 1);
    }

    public Segment(String path, long sizeBytes, List<FileSlice> slices) {
      this(path, sizeBytes, slices, null);
    }

    Segment withFormatVersion(int version) {
      return new Segment(path, sizeBytes, slices, parts, version);
    }

    public String pathOf(Part part) {
      return path + "/" + part.name();
    }

    public List<String> files() {
      return parts == null ? List.of(path) : parts.stream().map(this::pathOf).toList();
    }

    long rows() {
      return parts == null
          ? FileSlice.totalRows(slices)
          : parts.stream().mapToLong(Part::rows).sum();
    }
  }

  /** A Parquet file with rows of one bucket. {@code checksum} is its CRC-32C. */
  public record Part(int bucket, String name, long sizeBytes, long rows, long checksum)
      implements Serializable {}

  /**
   * How to read an index's source again.
   *
   * @param table the UUID of a table of ours, whose folder is the one path
   * @param globbed whether the paths are patterns
   * @param schema as JSON: Iceberg's for a table, and Spark's for files
   */
  public record Origin(
      String format,
      @Nullable String table,
      List<String> paths,
      boolean globbed,
      Map<String, String> options,
      String schema) {}

  public Index {
    // Null only in a damaged log.
    Stream.of(id, name, algorithm, fieldIds, options, learnt, state, segments)
        .forEach(Objects::requireNonNull);
    includedIds = Objects.requireNonNullElse(includedIds, List.of());
  }

  /** Whether it gives rows, where other kinds give their places. */
  @JsonIgnore
  public boolean isCovering() {
    return algorithm.equals(COVERING);
  }

  /** The rows of the other segments count as uncovered, and a refresh builds them again. */
  public List<Segment> usableSegments() {
    int earliest = IndexKinds.of(this).earliestUsableFormat(this);
    return segments.stream().filter(segment -> segment.formatVersion() >= earliest).toList();
  }

  public long sizeBytes() {
    return segments.stream().mapToLong(Segment::sizeBytes).sum();
  }

  /** Empty if the table no longer has all of them, or all of the included ones. */
  public List<TableField> columns(Schema schema) {
    List<TableField> columns = found(fieldIds, schema);
    return columns.size() == fieldIds.size() && included(schema).size() == includedIds.size()
        ? columns
        : List.of();
  }

  public List<TableField> included(Schema schema) {
    return found(includedIds, schema);
  }

  boolean hasDefinitionOf(Index other) {
    return algorithm.equals(other.algorithm)
        && fieldIds.equals(other.fieldIds)
        && includedIds.equals(other.includedIds)
        && options.equals(other.options);
  }

  public Index withDefinition(List<Integer> newIncludedIds, Map<String, String> newOptions) {
    return new Index(
        id,
        name,
        sequence,
        algorithm,
        fieldIds,
        newIncludedIds,
        newOptions,
        learnt,
        state,
        segments,
        origin);
  }

  public Index withOrigin(Origin newOrigin) {
    return new Index(
        id,
        name,
        sequence,
        algorithm,
        fieldIds,
        includedIds,
        options,
        learnt,
        state,
        segments,
        newOrigin);
  }

  Index withSequence(long newSequence) {
    return new Index(
        id,
        name,
        newSequence,
        algorithm,
        fieldIds,
        includedIds,
        options,
        learnt,
        state,
        segments,
        origin);
  }

  Index withState(State newState) {
    return new Index(
        id,
        name,
        sequence,
        algorithm,
        fieldIds,
        includedIds,
        options,
        learnt,
        newState,
        segments,
        origin);
  }

  public Index withContent(Map<String, String> newLearnt, List<Segment> newSegments) {
    return new Index(
        id,
        name,
        sequence,
        algorithm,
        fieldIds,
        includedIds,
        options,
        newLearnt,
        state,
        newSegments,
        origin);
  }

  private static List<TableField> found(List<Integer> ids, Schema schema) {
    return ids.stream().flatMap(field -> TableField.withId(schema, field).stream()).toList();
  }
}
