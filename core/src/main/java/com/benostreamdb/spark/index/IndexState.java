package com.benostreamdb.spark.index;

import static java.util.stream.Collectors.toSet;

import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** One version of a table's index log. The index that changed last comes last. */
record IndexState(List<Index> indexes, List<Superseded> superseded) {
  static final IndexState EMPTY = new IndexState(List.of(), List.of());

  /** A segment's file that running queries may still read. */
  record Superseded(String path, long sinceMillis) {}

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
