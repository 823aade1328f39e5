package com.benostreamdb.spark.index;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toSet;

import com.benostreamdb.spark.api.Storage;
import com.benostreamdb.spark.common.types.TableField;
import com.benostreamdb.spark.storage.Parallel;
import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import com.fasterxml.jackson.annotation.JsonInclude;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;

/**
 * One index, as its log stores it.
 *
 * @param sequence its place in the order of creation, from 1. It is 0 until the log has the index,
 *     and for one that format 1 recorded
 * @param includedIds the further columns that it holds a copy of
 * @param options what the user chose, with the defaults filled in
 * @param trainedState what builds found out about the data, such as its dimension. A rebuild resets
 *     it
 * @param kindState whatever else its kind stores, as JSON values that nothing else reads
 * @param unknown the fields of a later release, which are written back as they are
 */
public record Index(
    String id,
    String name,
    long sequence,
    String algorithm,
    List<Integer> fieldIds,
    @JsonInclude(JsonInclude.Include.NON_EMPTY) List<Integer> includedIds,
    Map<String, String> options,
    Map<String, String> trainedState,
    State state,
    List<Segment> segments,
    @JsonInclude(JsonInclude.Include.NON_EMPTY) Map<String, Object> kindState,
    @JsonAnySetter @JsonAnyGetter Map<String, Object> unknown) {
  /** Indexes whose order was not recorded come first, by name. */
  public static final Comparator<Index> OLDEST_FIRST =
      Comparator.comparingLong(Index::sequence).thenComparing(Index::name);

  public enum State {
    ACTIVE,
    DELETED
  }

  public Index {
    // Null only in a damaged log.
    Stream.of(id, name, algorithm, fieldIds, options, trainedState, state, segments)
        .forEach(Objects::requireNonNull);
    includedIds = requireNonNullElse(includedIds, List.of());
    kindState = requireNonNullElse(kindState, Map.of());
    unknown = requireNonNullElse(unknown, Map.of());
  }

  /** An active index with a new id and no segment, which its kind has yet to validate. */
  static Index requested(
      String name, String algorithm, List<Integer> fieldIds, Map<String, String> options) {
    return new Index(
        UUID.randomUUID().toString(),
        name,
        0,
        algorithm,
        fieldIds,
        List.of(),
        options,
        Map.of(),
        State.ACTIVE,
        List.of(),
        Map.of(),
        Map.of());
  }

  /** Throws unless it {@link #hasKnownKind}. */
  public IndexKind kind() {
    return IndexKinds.find(algorithm)
        .orElseThrow(
            () ->
                new UnsupportedOperationException(
                    "The index "
                        + name
                        + " has the algorithm "
                        + algorithm
                        + ", which this release does not know. Use the release that created it, or"
                        + " drop and vacuum it"));
  }

  /** An index of another kind is listed and can be dropped. All else passes it over. */
  public boolean hasKnownKind() {
    return IndexKinds.find(algorithm).isPresent();
  }

  public boolean serves(IndexQuery query, Schema schema) {
    List<TableField> columns = columns(schema);
    return !columns.isEmpty() && kind().serves(this, columns, query);
  }

  /** The rows of the other segments count as uncovered, and a refresh builds them again. */
  public List<Segment> usableSegments() {
    int earliest = kind().minUsableFormat(this);
    return segments.stream().filter(segment -> segment.formatVersion() >= earliest).toList();
  }

  /** All that has to stay while the segment does, with their sizes. */
  public Map<String, Long> filesOf(Segment segment) {
    Map<String, Long> files = new TreeMap<>(kind().filesOf(segment));
    segment.rowMaps().forEach(map -> files.putAll(map.files()));
    return files;
  }

  /** The segments of which a file is gone or has another size. It makes a request for each file. */
  public List<Segment> missingSegments(Storage storage) {
    List<Map.Entry<String, Long>> files =
        segments.stream().flatMap(segment -> filesOf(segment).entrySet().stream()).toList();
    List<Long> sizes =
        Parallel.map(
            files, file -> storage.status(file.getKey()).map(Storage.FileStatus::size).orElse(-1L));
    Set<String> lost =
        IntStream.range(0, files.size())
            .filter(at -> !files.get(at).getValue().equals(sizes.get(at)))
            .mapToObj(at -> files.get(at).getKey())
            .collect(toSet());
    return segments.stream()
        .filter(segment -> !Collections.disjoint(lost, filesOf(segment).keySet()))
        .toList();
  }

  public long sizeBytes() {
    if (!hasKnownKind()) {
      return segments.stream().mapToLong(Segment::sizeBytes).sum();
    }
    return segments.stream()
        .flatMap(segment -> kind().filesOf(segment).values().stream())
        .mapToLong(Long::longValue)
        .sum();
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
        trainedState,
        state,
        segments,
        kindState,
        unknown);
  }

  public Index withKindState(Map<String, Object> newKindState) {
    return new Index(
        id,
        name,
        sequence,
        algorithm,
        fieldIds,
        includedIds,
        options,
        trainedState,
        state,
        segments,
        newKindState,
        unknown);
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
        trainedState,
        state,
        segments,
        kindState,
        unknown);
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
        trainedState,
        newState,
        segments,
        kindState,
        unknown);
  }

  Index withSegments(List<Segment> newSegments) {
    return withContent(trainedState, newSegments);
  }

  public Index withContent(Map<String, String> newTrainedState, List<Segment> newSegments) {
    return new Index(
        id,
        name,
        sequence,
        algorithm,
        fieldIds,
        includedIds,
        options,
        newTrainedState,
        state,
        newSegments,
        kindState,
        unknown);
  }

  private static List<TableField> found(List<Integer> ids, Schema schema) {
    return ids.stream().flatMap(field -> TableField.withId(schema, field).stream()).toList();
  }
}
