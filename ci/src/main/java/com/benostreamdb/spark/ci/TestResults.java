package com.benostreamdb.spark.ci;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import javax.xml.parsers.DocumentBuilderFactory;
import javax.xml.parsers.ParserConfigurationException;
import org.w3c.dom.Element;
import org.w3c.dom.NodeList;
import org.xml.sax.SAXException;

/**
 * Reads what the consumer projects and pytest left: JUnit XML files, and the gaps that tests
 * declared.
 */
record TestResults(Path consumers) {
  List<Certificate.TestResult> of(String version) throws IOException {
    List<Certificate.TestResult> results = new ArrayList<>();
    for (String mode : Certificate.ALL_MODES) {
      for (Path file : files(version, mode, ".xml")) {
        NodeList cases = testCases(file);
        for (int i = 0; i < cases.getLength(); i++) {
          results.add(result(version, mode, (Element) cases.item(i)));
        }
      }
    }
    return results;
  }

  List<String> gaps(String version) throws IOException {
    List<String> gaps = new ArrayList<>();
    for (Path file : files(version, "gaps", "")) {
      gaps.add(Files.readString(file));
    }
    return gaps;
  }

  /** The features that each mode has to report, from the suite's sources. */
  static Map<String, List<String>> expectedFeatures(Path suite) throws IOException {
    Map<String, List<String>> byMode = new HashMap<>();
    try (Stream<Path> files = Files.walk(suite)) {
      for (Path test :
          files.filter(file -> file.toString().endsWith("Test.java")).sorted().toList()) {
        for (String mode :
            Files.readString(test).contains("@Tag(\"packaging\")")
                ? List.of(Certificate.PACKAGING)
                : Certificate.CODEGEN_MODES) {
          byMode
              .computeIfAbsent(mode, key -> new ArrayList<>())
              .add(featureOf(test.getFileName().toString().replace(".java", "")));
        }
      }
    }
    return byMode;
  }

  /**
   * VectorSearchTest, its nested classes and test_vector_search are the feature "Vector search".
   */
  private static String featureOf(String className) {
    String words =
        className
            .replaceAll(".*\\.(test_)?|Test(\\$.*)?$", "")
            .replaceAll("(?<=.)(?=[A-Z])|_", " ");
    return Character.toUpperCase(words.charAt(0)) + words.substring(1).toLowerCase(Locale.ROOT);
  }

  private static Certificate.TestResult result(String version, String mode, Element test) {
    // A Python module that cannot be imported has only a name.
    String className = test.getAttribute("classname");
    String feature = featureOf(className.isEmpty() ? test.getAttribute("name") : className);
    Element skipped = (Element) test.getElementsByTagName("skipped").item(0);
    boolean failed =
        test.getElementsByTagName("failure").getLength()
                + test.getElementsByTagName("error").getLength()
            > 0;
    Certificate.Outcome outcome =
        failed
            ? Certificate.Outcome.FAILED
            : skipped == null ? Certificate.Outcome.PASSED : Certificate.Outcome.SKIPPED;
    String reason =
        skipped == null
            ? ""
            : (skipped.getAttribute("message") + "\n" + skipped.getTextContent())
                .strip()
                .lines()
                .findFirst()
                .orElse("")
                .replaceFirst(".*Assumption failed: ", "");
    return new Certificate.TestResult(
        version, mode, feature, test.getAttribute("name"), outcome, reason);
  }

  private static NodeList testCases(Path file) throws IOException {
    try {
      return DocumentBuilderFactory.newInstance()
          .newDocumentBuilder()
          .parse(file.toFile())
          .getElementsByTagName("testcase");
    } catch (ParserConfigurationException | SAXException e) {
      throw new IOException("Cannot read " + file, e);
    }
  }

  private List<Path> files(String version, String subfolder, String suffix) throws IOException {
    Path folder = consumers.resolve(Path.of(version, "results", subfolder));
    if (!Files.isDirectory(folder)) {
      return List.of();
    }
    try (Stream<Path> files = Files.list(folder)) {
      return files.filter(file -> file.toString().endsWith(suffix)).sorted().toList();
    }
  }
}
