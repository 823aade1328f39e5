package com.benostreamdb.spark.catalog;

import com.benostreamdb.spark.config.SessionSettings;
import com.benostreamdb.spark.storage.Locations;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * One version of the catalog's log. Locations are relative to the warehouse, so that a copy of it
 * never touches the original.
 *
 * @param usedLocations every place that a table has had or is being created at; none is used twice
 */
record CatalogState(
    List<NamespaceEntry> namespaces, List<TableEntry> tables, List<String> usedLocations) {
  static final List<String> DEFAULT_NAMESPACE = List.of("default");
  static final CatalogState EMPTY =
      new CatalogState(
          List.of(new NamespaceEntry(DEFAULT_NAMESPACE, Map.of())), List.of(), List.of());

  record NamespaceEntry(List<String> name, Map<String, String> properties) {}

  /** The location of an {@code external} table is absolute, and DROP keeps its files. */
  record TableEntry(
      List<String> namespace, String name, String uuid, String location, boolean external) {
    List<String> fullName() {
      return child(namespace, name);
    }
  }

  static List<String> child(List<String> namespace, String name) {
    return Stream.concat(namespace.stream(), Stream.of(name)).toList();
  }

  static boolean isWithin(List<String> name, List<String> namespace) {
    return name.size() >= namespace.size() && name.subList(0, namespace.size()).equals(namespace);
  }

  Optional<NamespaceEntry> namespace(List<String> name) {
    return find(namespaces, NamespaceEntry::name, name);
  }

  Optional<TableEntry> table(List<String> namespace, String name) {
    return find(tables, TableEntry::fullName, child(namespace, name));
  }

  boolean isUnused(String location) {
    return usedLocations.stream().noneMatch(used -> Locations.overlap(used, location));
  }

  /** Adds the namespace and those of its parents that are missing, or replaces its properties. */
  CatalogState withNamespace(List<String> name, Map<String, String> properties) {
    List<String> parent = name.subList(0, name.size() - 1);
    CatalogState base =
        parent.isEmpty() || namespace(parent).isPresent() ? this : withNamespace(parent, Map.of());
    List<String> spelt =
        child(
            base.namespace(parent).map(NamespaceEntry::name).orElse(parent),
            name.get(name.size() - 1));
    List<NamespaceEntry> others =
        base.namespaces.stream().filter(entry -> !entry.name().equals(spelt)).toList();
    return new CatalogState(
        plus(others, new NamespaceEntry(spelt, new TreeMap<>(properties))), tables, usedLocations);
  }

  CatalogState withoutNamespace(List<String> name) {
    return new CatalogState(
        namespaces.stream().filter(entry -> !isWithin(entry.name(), name)).toList(),
        tables.stream().filter(table -> !isWithin(table.namespace(), name)).toList(),
        usedLocations);
  }

  CatalogState withTable(TableEntry table) {
    CatalogState named = new CatalogState(namespaces, plus(tables, table), usedLocations);
    return table.external() ? named : named.using(table.location());
  }

  CatalogState withoutTable(TableEntry table) {
    return new CatalogState(
        namespaces, tables.stream().filter(other -> !other.equals(table)).toList(), usedLocations);
  }

  CatalogState using(String location) {
    return usedLocations.contains(location)
        ? this
        : new CatalogState(namespaces, tables, plus(usedLocations, location));
  }

  CatalogState releasing(String location) {
    return new CatalogState(
        namespaces, tables, usedLocations.stream().filter(used -> !used.equals(location)).toList());
  }

  /** The entry of exactly that name, or else one that the session takes for it. */
  private static <T> Optional<T> find(
      List<T> entries, Function<T, List<String>> nameOf, List<String> name) {
    return entries.stream()
        .filter(entry -> nameOf.apply(entry).equals(name))
        .findFirst()
        .or(
            () ->
                entries.stream()
                    .filter(
                        entry -> {
                          List<String> other = nameOf.apply(entry);
                          return other.size() == name.size()
                              && IntStream.range(0, name.size())
                                  .allMatch(
                                      i -> SessionSettings.sameName(other.get(i), name.get(i)));
                        })
                    .findFirst());
  }

  private static <T> List<T> plus(List<T> list, T item) {
    return Stream.concat(list.stream(), Stream.of(item)).toList();
  }
}
