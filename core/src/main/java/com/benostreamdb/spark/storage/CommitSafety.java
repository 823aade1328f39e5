package com.benostreamdb.spark.storage;

import com.benostreamdb.spark.api.EngineException;
import com.benostreamdb.spark.api.Storage;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Refuses commits where two writers could both put one version. */
final class CommitSafety {
  private static final Logger LOG = LoggerFactory.getLogger(CommitSafety.class);
  private static final SparkHost HOST = new SparkHost();
  private static final Set<List<String>> PROVEN = ConcurrentHashMap.newKeySet();

  private CommitSafety() {}

  static void check(Storage storage, String folder) {
    HOST.filesAt(folder).ifPresent(files -> ((HadoopFiles) files).checkCommitsAreSafe(folder));
    HOST.objectStoreAt(folder)
        .map(store -> List.of(store.toString(), store.options().getOrDefault("endpoint", "")))
        .filter(store -> !PROVEN.contains(store))
        .ifPresent(
            store -> {
              probe(storage, folder);
              PROVEN.add(store);
            });
  }

  /** Some stores accept the condition of a put and then ignore it. */
  private static void probe(Storage storage, String folder) {
    String path = folder + "/" + UUID.randomUUID() + ".probe";
    storage.replace(path, new byte[] {1});
    try {
      for (int attempt = 1; ; attempt++) {
        try {
          storage.putIfAbsent(path, new byte[] {2});
          throw new UnsupportedOperationException(
              "Cannot commit to "
                  + folder
                  + ": its store ignores put-if-absent, so one writer could undo another's commit."
                  + " Use a store that honours If-None-Match, or keep the table in a REST catalog"
                  + " and without indexes");
        } catch (EngineException e) {
          if (e.kind() == EngineException.Kind.ALREADY_EXISTS) {
            return;
          } else if (attempt == VersionedLog.PUT_ATTEMPTS) {
            throw e;
          }
        }
      }
    } finally {
      remove(storage, path);
    }
  }

  /** A role that may put and not delete can still commit. */
  private static void remove(Storage storage, String probe) {
    try {
      storage.delete(probe);
    } catch (EngineException e) {
      LOG.warn("The probe file {} stays, and does no harm: {}", probe, e.getMessage());
    }
  }
}
