package com.benostreamdb.spark.ci;

import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Judges a run of the matrix and writes its report. {@code ci/certify} passes the system
 * properties.
 */
public final class Certify {
  private static final JsonMapper JSON =
      JsonMapper.builder().enable(SerializationFeature.INDENT_OUTPUT).build();

  private Certify() {}

  public static void main(String[] arguments) throws IOException, NoSuchAlgorithmException {
    Path root = Path.of(System.getProperty("certify.root"));
    List<String> versions = words("certify.versions");
    TestResults results = new TestResults(root.resolve("ci/target/consumers"));
    List<Certificate.TestResult> tests = new ArrayList<>();
    Map<String, List<String>> gaps = new LinkedHashMap<>();
    for (String version : versions) {
      tests.addAll(results.of(version));
      gaps.put(version, results.gaps(version));
    }
    String earlier = System.getProperty("certify.earlier", "");
    Certificate certificate =
        Certificate.judge(
            build(root),
            versions,
            words("certify.python"),
            TestResults.expectedFeatures(root.resolve("compat-tests/src")),
            tests,
            gaps,
            earlier.isEmpty()
                ? List.of()
                : JSON.readValue(new File(earlier), Certificate.class).tests());

    Path folder = Files.createDirectories(root.resolve("target/certification"));
    JSON.writeValue(folder.resolve("report.json").toFile(), certificate);
    Files.writeString(folder.resolve("report.md"), MarkdownReport.of(certificate));
    System.out.print(MarkdownReport.of(certificate));
    if (!certificate.problems().isEmpty()) {
      throw new IllegalStateException("Not certified; see " + folder.resolve("report.md"));
    }
  }

  private static List<String> words(String property) {
    return Stream.of(System.getProperty(property, "").split("\\s+"))
        .filter(word -> !word.isEmpty())
        .toList();
  }

  private static Map<String, String> build(Path root) throws IOException, NoSuchAlgorithmException {
    Map<String, String> facts = new LinkedHashMap<>();
    facts.put("Commit", System.getProperty("certify.commit"));
    facts.put("JDK", System.getProperty("java.vendor") + " " + System.getProperty("java.version"));
    facts.put("S3 server", System.getProperty("certify.s3"));
    facts.put("Platform", System.getProperty("os.name") + " " + System.getProperty("os.arch"));
    try (Stream<Path> files = Files.walk(root.resolve("bundle"), 3)) {
      for (Path jar :
          files
              .filter(file -> file.getFileName().toString().matches("benostream-spark_.*\\.jar"))
              .sorted()
              .toList()) {
        facts.put(
            "SHA-256 of " + jar.getFileName(),
            HexFormat.of()
                .formatHex(MessageDigest.getInstance("SHA-256").digest(Files.readAllBytes(jar))));
      }
    }
    return facts;
  }
}
