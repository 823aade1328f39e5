package com.benostreamdb.spark.storage;

import static java.util.Map.entry;

import com.benostreamdb.spark.api.StoreSettings;
import com.benostreamdb.spark.common.config.Setting;
import com.benostreamdb.spark.common.config.WarehouseSettings;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Works out how to reach a store from settings in layers. From the weakest, they are the
 * environment, Hadoop's settings, the catalog's storage options, and Iceberg's, among which is what
 * a REST catalog has vended.
 *
 * @param given Hadoop's by their own names, and the others after {@link #CATALOG} or {@link
 *     #ICEBERG}
 */
record StoreOptions(Store store, Map<String, String> given) {
  static final String CATALOG = WarehouseSettings.STORAGE;
  static final String ICEBERG = "iceberg.";

  static final String ENDPOINT = "endpoint";
  static final String PATH_STYLE = "path_style_access";
  static final String ENCRYPTION = "server_side_encryption";
  static final String ENCRYPTION_KEY = "sse_key";
  static final String REGION = "region";
  static final String PROXY = "proxy_url";
  private static final String VIRTUAL_HOSTED = "virtual_hosted_style_request";
  private static final Pattern REGION_IN_HOST =
      Pattern.compile("\\bs3(?:-fips)?(?:\\.dualstack)?[.-]([a-z]{2}(?:-[a-z]+)+-\\d+)\\.");
  private static final Setting<Integer> MAX_RETRIES =
      Setting.count(CATALOG + "max_retries", 10, 0, 1000);
  private static final Setting<Long> RETRY_TIMEOUT =
      Setting.millis(CATALOG + "retry_timeout").byDefault("2min");
  private static final Setting<Boolean> USES_HADOOP =
      Setting.choice(CATALOG + "client", false, Map.of("native", false, "hadoop", true));

  /** A layer with one of these replaces all of them, since half of a credential is no use. */
  private static final Pattern CREDENTIAL =
      Pattern.compile(
          "(?i).*(access_key|secret|token(?!_service)|account_key|master_key|sas_key|credentials|service_account|role_arn|skip_signature).*");

  private static final Map<StoreSettings.Provider, Map<String, String>> ICEBERG_NAMES =
      Map.of(
          StoreSettings.Provider.S3,
          Map.ofEntries(
              entry("s3.access-key-id", "access_key_id"),
              entry("s3.secret-access-key", "secret_access_key"),
              entry("s3.session-token", "session_token"),
              entry("s3.endpoint", ENDPOINT),
              entry("client.region", REGION),
              entry("s3.path-style-access", PATH_STYLE),
              entry("s3.sse.type", ENCRYPTION),
              entry("s3.sse.key", ENCRYPTION_KEY),
              entry("s3.retry.num-retries", "max_retries"),
              entry("http-client.proxy-endpoint", PROXY)),
          StoreSettings.Provider.GCS,
          Map.of("gcs.oauth2.token", "bearer_token", "gcs.service.host", "base_url"),
          StoreSettings.Provider.AZURE,
          Map.of("adls.auth.shared-key.account.key", "account_key", "adls.token", "bearer_token"));

  /** By Hadoop's names and Iceberg's. */
  private static final Map<String, String> ENCRYPTIONS =
      Map.of(
          "sse-s3",
          "AES256",
          "s3",
          "AES256",
          "sse-kms",
          "aws:kms",
          "kms",
          "aws:kms",
          "dsse-kms",
          "aws:kms:dsse",
          "custom",
          "sse-c",
          "sse-c",
          "sse-c",
          "none",
          "");

  /** The record's own would show the secrets. */
  @Override
  public String toString() {
    return store.root();
  }

  boolean isLeftToHadoop() {
    return store.provider().isEmpty() || USES_HADOOP.from(given);
  }

  Map<String, String> ofHadoop() {
    Map<String, String> settings = new HashMap<>(given);
    settings.keySet().removeIf(CatalogStorage::isCatalogs);
    return settings;
  }

  private Map<String, String> ofCatalog() {
    Map<String, String> settings = new HashMap<>(given);
    settings.keySet().removeIf(name -> !CatalogStorage.isCatalogs(name));
    return settings;
  }

  /** Empty if the store is left to Hadoop. */
  Optional<StoreSettings> resolve(Map<String, String> environment) {
    if (isLeftToHadoop()) {
      return Optional.empty();
    }
    StoreSettings.Provider provider = store.provider().orElseThrow();
    if (given.containsKey(CatalogStorage.YIELDS_TO_HADOOP) && hasHadoopIdentity(provider)) {
      Map<String, String> rest = new HashMap<>(given);
      rest.keySet().removeIf(name -> name.startsWith(ICEBERG));
      return new StoreOptions(store, rest).resolve(environment);
    }
    Map<String, String> options = new TreeMap<>();
    boolean usesSdk =
        provider == StoreSettings.Provider.S3 && given.containsKey(CatalogStorage.USES_SDK);
    StoreLayers layers =
        new StoreLayers(store, usesSdk ? ofCatalog() : Keystores.addTo(store, given));
    Map<String, String> inherited = inherited(provider, environment);
    Map<String, String> hadoop = HadoopNames.translate(provider, layers.values());
    Map<String, String> catalog = layer(given, CATALOG, StoreOptions::shortName);
    Map<String, String> iceberg = ofIceberg(provider);
    new UnsupportedSettings(layers, provider).refuseOthers();
    Map<String, String> supplied =
        new Identity(layers, inherited, hadoop, catalog, iceberg).choose(provider, usesSdk);
    for (Map<String, String> layer : List.of(inherited, hadoop, catalog, iceberg, supplied)) {
      if (hasCredential(layer)) {
        options.keySet().removeIf(CREDENTIAL.asMatchPredicate());
      }
      if (layer.containsKey(ENCRYPTION)) {
        // The key of another kind of encryption may be a secret, and would be sent as an id.
        options.remove(ENCRYPTION_KEY);
      }
      options.putAll(layer);
    }
    options.remove("client");
    int retries = MAX_RETRIES.parse(options.remove("max_retries"));
    long patience = RETRY_TIMEOUT.parse(options.remove("retry_timeout"));
    if (provider == StoreSettings.Provider.S3) {
      settleEndpoint(options);
      regionOfEndpoint(options).ifPresent(region -> options.putIfAbsent(REGION, region));
      settleEncryption(options);
      refuseIdleRole(options);
    } else if (provider == StoreSettings.Provider.AZURE && store.authority().contains("@")) {
      options.put("account_name", store.host().split("\\.")[0]);
      if (store.host().contains(".") && !store.host().endsWith(".core.windows.net")) {
        // Otherwise the account's namesake in the public cloud would get the credentials.
        options.putIfAbsent(ENDPOINT, "https://" + store.host().replace(".dfs.", ".blob."));
      }
    }
    if (options.entrySet().stream()
        .anyMatch(
            option -> !option.getKey().equals(PROXY) && option.getValue().startsWith("http://"))) {
      options.putIfAbsent("allow_http", "true");
    }
    JvmNetwork.addProxy(endpointOf(options), options);
    return Optional.of(new StoreSettings(provider, store.bucket(), options, retries, patience));
  }

  private boolean hasHadoopIdentity(StoreSettings.Provider provider) {
    StoreLayers layers = new StoreLayers(store, Keystores.addTo(store, given));
    return hasCredential(HadoopNames.translate(provider, layers.values()))
        || (provider == StoreSettings.Provider.S3 && new S3Providers(layers).areChosen())
        || (provider == StoreSettings.Provider.AZURE && AzureIdentities.areChosen(layers));
  }

  static boolean hasCredential(Map<String, String> layer) {
    return layer.keySet().stream().anyMatch(CREDENTIAL.asMatchPredicate());
  }

  /** The client assumes a role only in exchange for a web identity, and prefers any key to that. */
  private static void refuseIdleRole(Map<String, String> options) {
    if (options.containsKey("role_arn")
        && (options.containsKey("access_key_id")
            || !options.containsKey("web_identity_token_file"))) {
      throw new IllegalArgumentException(
          "The setting storage.role_arn is honoured only with storage.web_identity_token_file, and"
              + " with no access key. Give that file, or the keys of the role itself");
    }
  }

  /** They keep their names, by which the engine knows to pass over those that are not for it. */
  private static Map<String, String> inherited(
      StoreSettings.Provider provider, Map<String, String> environment) {
    String prefix =
        switch (provider) {
          case S3 -> "AWS_";
          case GCS -> "GOOGLE_";
          case AZURE -> "AZURE_";
        };
    Map<String, String> options = new HashMap<>(environment);
    options.keySet().removeIf(name -> !name.startsWith(prefix));
    return options;
  }

  private Map<String, String> ofIceberg(StoreSettings.Provider provider) {
    Map<String, String> names = new HashMap<>(Objects.requireNonNull(ICEBERG_NAMES.get(provider)));
    names.put("adls.sas-token." + store.host(), "sas_token");
    names.put("adls.sas-token." + store.host().split("\\.")[0], "sas_token");
    Map<String, String> options = layer(given, ICEBERG, names::get);
    if (provider == StoreSettings.Provider.S3) {
      if ("false".equalsIgnoreCase(given.get(ICEBERG + "s3.delete-enabled"))) {
        options.put("keep_files", "true");
      }
      if (Boolean.parseBoolean(given.get(ICEBERG + "s3.checksum-enabled"))) {
        options.put("checksum_algorithm", "sha256");
      }
    }
    return options;
  }

  /** The settings after a prefix, renamed, without those that are blank or get no name. */
  static Map<String, String> layer(
      Map<String, String> given, String prefix, Function<String, @Nullable String> rename) {
    Map<String, String> options = new HashMap<>();
    given.forEach(
        (key, value) -> {
          String name =
              key.startsWith(prefix) ? rename.apply(key.substring(prefix.length())) : null;
          if (name != null && !value.isBlank()) {
            options.put(name, value.strip());
          }
        });
    return options;
  }

  private static String shortName(String name) {
    return name.toLowerCase(Locale.ROOT)
        .replaceAll("[.-]", "_")
        .replaceFirst("^(aws|google|azure_storage|azure)_", "")
        .replaceFirst("^endpoint_url$", ENDPOINT);
  }

  private void settleEndpoint(Map<String, String> options) {
    String pathStyle = options.remove(PATH_STYLE);
    if (pathStyle != null) {
      options.putIfAbsent(VIRTUAL_HOSTED, Boolean.toString(!Boolean.parseBoolean(pathStyle)));
    }
    String endpoint = options.get(ENDPOINT);
    if (endpoint != null) {
      options.remove("AWS_ENDPOINT_URL_S3");
      String url = endpoint.contains("://") ? endpoint : "https://" + endpoint;
      String hosted = "://" + store.bucket() + ".";
      options.put(
          ENDPOINT,
          Boolean.parseBoolean(options.get(VIRTUAL_HOSTED)) && !url.contains(hosted)
              ? url.replace("://", hosted)
              : url);
    }
  }

  /** The region in a name such as {@code s3.eu-west-1.amazonaws.com}. */
  static Optional<String> regionOfEndpoint(Map<String, String> options) {
    return givenEndpoint(options)
        .map(REGION_IN_HOST::matcher)
        .filter(Matcher::find)
        .map(host -> host.group(1));
  }

  private static Optional<String> givenEndpoint(Map<String, String> options) {
    return Stream.of(
            ENDPOINT, "base_url", "AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT")
        .map(options::get)
        .filter(Objects::nonNull)
        .findFirst();
  }

  private String endpointOf(Map<String, String> options) {
    return givenEndpoint(options)
        .filter(url -> url.contains("://"))
        .orElseGet(
            () ->
                switch (store.provider().orElseThrow()) {
                  case S3 ->
                      "https://s3."
                          + options.getOrDefault(
                              REGION, options.getOrDefault("AWS_REGION", "us-east-1"))
                          + ".amazonaws.com";
                  case GCS -> "https://storage.googleapis.com";
                  case AZURE -> "https://" + store.host().replace(".dfs.", ".blob.");
                });
  }

  private static void settleEncryption(Map<String, String> options) {
    options.computeIfPresent(
        ENCRYPTION, (name, kind) -> ENCRYPTIONS.getOrDefault(kind.toLowerCase(Locale.ROOT), kind));
    options.remove(ENCRYPTION, "");
    String key = options.remove(ENCRYPTION_KEY);
    String kind = options.getOrDefault(ENCRYPTION, options.get("AWS_SERVER_SIDE_ENCRYPTION"));
    boolean hasKey =
        key != null
            || options.containsKey("sse_kms_key_id")
            || options.containsKey("sse_customer_key_base64");
    if (hasKey && (kind == null || kind.equals("AES256"))) {
      throw new IllegalArgumentException(
          "An encryption key is set (storage.sse_key, fs.s3a.encryption.key or s3.sse.key), and no"
              + " kind of encryption that takes one. Set storage.server_side_encryption to SSE-KMS,"
              + " DSSE-KMS or SSE-C, or remove the key");
    }
    if (key != null) {
      options.putIfAbsent(
          "sse-c".equals(options.get(ENCRYPTION)) ? "sse_customer_key_base64" : "sse_kms_key_id",
          key);
    }
  }
}
