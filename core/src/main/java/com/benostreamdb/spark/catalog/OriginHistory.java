package com.benostreamdb.spark.catalog;

import com.benostreamdb.spark.api.Storage;
import com.benostreamdb.spark.catalog.CatalogState.TableEntry;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.json.JsonMapper;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Finds the origins that a log of format 1 leaves out. The catalog reserves the place of a table
 * that it creates in one version, and names it in a later one. It adopts a table in one step.
 */
final class OriginHistory {
  private static final JsonMapper JSON = new JsonMapper();

  private OriginHistory() {}

  /** A table that is older than the log's whole versions gets {@link Origin#UNKNOWN}. */
  static CatalogState complete(CatalogState state, Storage storage, String logFolder) {
    long number =
        storage.list(logFolder).stream()
            .filter(name -> name.matches("v\\d{1,18}\\.json"))
            .mapToLong(name -> Long.parseLong(name.substring(1, name.indexOf('.'))))
            .max()
            .orElse(0);
    Map<String, Origin> byPlace = new HashMap<>();
    Optional<CatalogState> later = read(storage, logFolder, number);
    while (later.isPresent() && number > 0) {
      Optional<CatalogState> earlier = read(storage, logFolder, --number);
      if (earlier.isPresent()) {
        List<String> named = earlier.get().tables().stream().map(TableEntry::location).toList();
        for (TableEntry table : later.get().tables()) {
          if (!table.external() && !named.contains(table.location())) {
            boolean wasReserved = earlier.get().usedLocations().contains(table.location());
            byPlace.putIfAbsent(table.location(), wasReserved ? Origin.CREATED : Origin.ADOPTED);
          }
        }
      }
      later = earlier;
    }
    return state.withOrigins(table -> byPlace.getOrDefault(table.location(), Origin.UNKNOWN));
  }

  /** Empty for a version that is missing, shrunk or damaged. */
  private static Optional<CatalogState> read(Storage storage, String logFolder, long number) {
    if (number == 0) {
      return Optional.of(CatalogState.EMPTY);
    }
    String path = logFolder + "/v" + number + ".json";
    if (storage.status(path).isEmpty()) {
      return Optional.empty();
    }
    try {
      JsonNode state = JSON.readTree(storage.read(path)).path("state");
      return state.isObject()
          ? Optional.of(JSON.treeToValue(state, CatalogState.class))
          : Optional.empty();
    } catch (IOException damaged) {
      return Optional.empty();
    }
  }
}
