package com.benostreamdb.spark.storage;

import com.benostreamdb.spark.api.StoreSettings;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The scheme and authority of a location that is not local. */
record Store(String scheme, String authority) {
  private static final Pattern START = Pattern.compile("([A-Za-z][\\w+.-]*):(?://([^/]*)|/)");

  static Optional<Store> of(String location) {
    Matcher start = START.matcher(location);
    if (location.startsWith("file:") || !start.lookingAt()) {
      return Optional.empty();
    }
    String authority = Objects.toString(start.group(2), "");
    if (authority.matches(".*:.*@.*")) {
      throw withPassword(start.group(1));
    }
    return Optional.of(new Store(start.group(1).toLowerCase(Locale.ROOT), authority));
  }

  static IllegalArgumentException withPassword(String scheme) {
    return new IllegalArgumentException(
        "A location of '"
            + scheme
            + "' holds a password. Give it as a storage setting of the catalog");
  }

  Optional<StoreSettings.Provider> provider() {
    return Optional.ofNullable(
        switch (scheme) {
          case "s3", "s3a", "s3n" -> StoreSettings.Provider.S3;
          case "gs" -> StoreSettings.Provider.GCS;
          case "abfs", "abfss" -> StoreSettings.Provider.AZURE;
          default -> null;
        });
  }

  /** Azure's authority is {@code container@account.host}. */
  String bucket() {
    return authority.split("@", 2)[0];
  }

  String host() {
    return authority.substring(authority.indexOf('@') + 1);
  }

  /** The same under each scheme of a provider. */
  String root() {
    return provider().map(Enum::name).orElse(scheme) + "://" + authority;
  }

  /** A location of this store under its {@link #root}. */
  String canonical(String location) {
    return root()
        + START
            .matcher(location)
            .replaceFirst("")
            .replaceFirst("^([^/])", "/$1")
            .replaceFirst("/$", "");
  }
}
