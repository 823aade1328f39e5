package com.benostreamdb.spark.index;

import static java.util.stream.Collectors.toSet;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** One version of a table's index log. The index that changed last comes last. */
record IndexState(List<Index> indexes, List<Superseded> superseded) {
  static final IndexState EMPTY = new IndexState(List.of(), List.of());

  /** A segment's file that running queries may still read. */
  record Superseded(String path, long sinceMillis) {}

  IndexState {
    indexes = List.copyOf(indexes);
    superseded = List.copyOf(superseded);
  }

  /** All that a build cannot make again. */
  IndexState definitions() {
    return new IndexState(
        indexes.stream().map(index -> index.withContent(index.learnt(), List.of())).toList(),
        List.of());
  }

  List<Index> in(Index.State state) {
    return indexes.stream().filter(index -> index.state() == state).toList();
  }

  /** Index names are compared without case, whatever the session does. */
  List<Index> named(String name, Index.State state) {
    return in(state).stream().filter(index -> index.name().equalsIgnoreCase(name)).toList();
  }

  Optional<Index> activeWithId(String id) {
    return in(Index.State.ACTIVE).stream().filter(index -> index.id().equals(id)).findFirst();
  }

  IndexState with(Index index) {
    return new IndexState(
        Stream.concat(without(List.of(index)).indexes.stream(), Stream.of(index)).toList(),
        superseded);
  }

  /** Adds an index after all others in the order of creation, dropped ones included. */
  IndexState withNew(Index index) {
    return with(
        index.withSequence(indexes.stream().mapToLong(Index::sequence).max().orElse(0) + 1));
  }

  /** Supersedes those of the segments that the index still has. It keeps its place. */
  IndexState retiring(String id, List<Index.Segment> segments, long nowMillis) {
    List<Index> changed = new ArrayList<>();
    List<Index.Segment> retired = new ArrayList<>();
    for (Index index : indexes) {
      List<Index.Segment> kept = new ArrayList<>();
      for (Index.Segment segment : index.segments()) {
        (index.id().equals(id) && segments.contains(segment) ? retired : kept).add(segment);
      }
      changed.add(index.withContent(index.learnt(), kept));
    }
    return new IndexState(changed, superseded).superseding(retired, nowMillis);
  }

  IndexState without(List<Index> removed) {
    Set<String> ids = removed.stream().map(Index::id).collect(toSet());
    return new IndexState(
        indexes.stream().filter(index -> !ids.contains(index.id())).toList(), superseded);
  }

  IndexState superseding(List<Index.Segment> segments, long nowMillis) {
    return new IndexState(
        indexes,
        Stream.concat(
                superseded.stream(),
                segments.stream()
                    .flatMap(segment -> segment.files().stream())
                    .map(file -> new Superseded(file, nowMillis)))
            .toList());
  }
}
