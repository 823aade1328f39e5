package com.benostreamdb.spark.catalog;

import com.benostreamdb.spark.config.WarehouseSettings;
import com.benostreamdb.spark.jni.NativeEngine;
import com.benostreamdb.spark.storage.EngineFileIO;
import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.RemovalCause;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.iceberg.io.StorageCredential;
import org.apache.iceberg.io.SupportsStorageCredentials;
import org.apache.iceberg.rest.RESTCatalog;
import org.apache.iceberg.rest.RESTClient;
import org.apache.iceberg.rest.RESTSessionCatalog;
import org.jspecify.annotations.Nullable;

/** Iceberg's REST client, with the engine's storage as its file layer. */
final class RestConnection extends RESTCatalog {
  /** Sessions with the same options share one, since Spark never closes a catalog. */
  private static final Cache<Map<String, String>, RestConnection> OPEN =
      Caffeine.newBuilder()
          .expireAfterAccess(Duration.ofDays(1))
          .executor(Runnable::run)
          .removalListener(RestConnection::closed)
          .build();

  /** Carries what the server has said about a table's storage. */
  static final class Files extends EngineFileIO implements SupportsStorageCredentials {
    private static final long serialVersionUID = 1;

    private final transient Map<String, String> settings;
    private transient List<StorageCredential> credentials = List.of();

    Files(Map<String, String> settings) {
      super(NativeEngine.get().storage());
      this.settings = settings;
    }

    @Override
    public void setCredentials(List<StorageCredential> vended) {
      credentials = vended;
    }

    @Override
    public List<StorageCredential> credentials() {
      return credentials;
    }

    /** The credential with the longest prefix of the folder wins. */
    Map<String, String> settingsFor(String folder) {
      Map<String, String> all = new HashMap<>(settings);
      all.keySet().removeIf(name -> !name.matches("(s3|client|gcs|adls)\\..*"));
      credentials.stream()
          .filter(credential -> (folder + "/").startsWith(credential.prefix()))
          .max(Comparator.comparingInt(credential -> credential.prefix().length()))
          .ifPresent(credential -> all.putAll(credential.config()));
      return all;
    }
  }

  static RestConnection to(String catalog, Map<String, String> options) {
    return OPEN.get(
        options,
        given -> {
          Map<String, String> properties = new HashMap<>(given);
          properties.keySet().removeIf(name -> name.startsWith(WarehouseSettings.STORAGE));
          properties.putIfAbsent("header.X-Iceberg-Access-Delegation", "vended-credentials");
          properties.putIfAbsent("rest-metrics-reporting-enabled", "false");
          RestConnection connection = new RestConnection();
          connection.initialize(catalog, properties);
          return connection;
        });
  }

  private static void closed(
      @Nullable Map<String, String> options,
      @Nullable RestConnection connection,
      RemovalCause cause) {
    org.apache.hadoop.io.IOUtils.closeStream(connection);
  }

  @Override
  protected RESTSessionCatalog newSessionCatalog(
      Function<Map<String, String>, RESTClient> clients) {
    return new RESTSessionCatalog(clients, (session, settings) -> new Files(settings));
  }
}
