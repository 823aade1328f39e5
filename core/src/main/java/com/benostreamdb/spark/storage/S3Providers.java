package com.benostreamdb.spark.storage;

import java.util.EnumSet;
import java.util.Map;
import java.util.Set;

/** Keeps to the sources of credentials that Hadoop's list of provider classes allows. */
final class S3Providers {
  static final String KEY = "fs.s3a.aws.credentials.provider";

  private enum Source {
    HADOOP_KEYS,
    ENVIRONMENT_KEYS,
    MACHINE,
    ANONYMOUS
  }

  private S3Providers() {}

  /** Removes the credentials that the list rules out from the two weakest layers. */
  static void restrict(
      StoreLayers given, Map<String, String> environment, Map<String, String> hadoop) {
    String classes = given.values().getOrDefault(KEY, "");
    if (classes.isBlank()) {
      return;
    }
    Set<Source> allowed = EnumSet.noneOf(Source.class);
    for (String name : classes.strip().split("\\s*,\\s*")) {
      allowed.addAll(sourcesOf(name.substring(name.lastIndexOf('.') + 1), given));
    }
    if (!allowed.contains(Source.HADOOP_KEYS)) {
      hadoop.keySet().removeAll(Set.of("access_key_id", "secret_access_key", "session_token"));
    }
    if (!allowed.contains(Source.ENVIRONMENT_KEYS)) {
      environment
          .keySet()
          .removeAll(Set.of("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"));
    }
    if (hadoop.containsKey("access_key_id")
        || environment.containsKey("AWS_ACCESS_KEY_ID")
        || allowed.contains(Source.MACHINE)) {
      return;
    }
    if (!allowed.contains(Source.ANONYMOUS)) {
      throw new IllegalArgumentException(
          "None of the providers in "
              + given.writtenName(KEY)
              + " has a key. Give one, or add the provider of the machine's own identity");
    }
    hadoop.put("skip_signature", "true");
  }

  private static Set<Source> sourcesOf(String provider, StoreLayers given) {
    return switch (provider) {
      case "SimpleAWSCredentialsProvider", "TemporaryAWSCredentialsProvider" ->
          Set.of(Source.HADOOP_KEYS);
      case "EnvironmentVariableCredentialsProvider" -> Set.of(Source.ENVIRONMENT_KEYS);
      case "DefaultAWSCredentialsProviderChain", "DefaultCredentialsProvider" ->
          Set.of(Source.ENVIRONMENT_KEYS, Source.MACHINE);
      case "IAMInstanceCredentialsProvider",
          "InstanceProfileCredentialsProvider",
          "ContainerCredentialsProvider",
          "EC2ContainerCredentialsProviderWrapper",
          "WebIdentityTokenCredentialsProvider",
          "WebIdentityTokenFileCredentialsProvider" ->
          Set.of(Source.MACHINE);
      case "AnonymousAWSCredentialsProvider", "AnonymousCredentialsProvider" ->
          Set.of(Source.ANONYMOUS);
      default -> throw UnsupportedSettings.refusal(given.writtenName(KEY) + "=" + provider);
    };
  }
}
