package com.benostreamdb.spark.storage;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.junit.jupiter.api.Test;

class StoreOptionsTest {
  private static Map<String, String> resolve(
      String location, Map<String, String> given, Map<String, String> environment) {
    return new StoreOptions(Store.of(location).orElseThrow(), given)
        .resolve(environment)
        .orElseThrow()
        .options();
  }

  @Test
  void laterCredentialReplacesAllOfAnEarlierOne() {
    assertThat(
            resolve(
                "s3://b/t",
                Map.of("fs.s3a.access.key", "a", "fs.s3a.secret.key", "s"),
                Map.of("AWS_SESSION_TOKEN", "old", "AWS_REGION", "r", "HOME", "h")))
        .isEqualTo(Map.of("access_key_id", "a", "secret_access_key", "s", "AWS_REGION", "r"));
  }

  @Test
  void keyOfOneEncryptionIsNotUsedForAnother() {
    assertThat(
            resolve(
                "s3://b/t",
                Map.of(
                    "fs.s3a.encryption.algorithm",
                    "SSE-C",
                    "fs.s3a.encryption.key",
                    "secret",
                    "vended.s3.sse.type",
                    "kms"),
                Map.of()))
        .isEqualTo(Map.of("server_side_encryption", "aws:kms"));
  }

  @Test
  void azureHostOutsideThePublicCloudIsKept() {
    assertThat(resolve("abfss://c@lake.dfs.core.example/t", Map.of(), Map.of()))
        .isEqualTo(Map.of("account_name", "lake", "endpoint", "https://lake.blob.core.example"));
  }
}
