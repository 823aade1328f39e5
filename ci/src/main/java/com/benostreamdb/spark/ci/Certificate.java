package com.benostreamdb.spark.ci;

import static java.util.stream.Collectors.toSet;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The outcome of a certification, as its JSON stores it.
 *
 * @param pythonVersions those of the versions on which the Python tests have to run too
 * @param gaps what each Spark version cannot do
 */
record Certificate(
    Map<String, String> build,
    List<String> versions,
    List<String> pythonVersions,
    List<TestResult> tests,
    Map<String, List<String>> gaps,
    List<String> problems) {
  static final String CODEGEN_OFF = "codegen-off";
  static final List<String> CODEGEN_MODES = List.of("codegen-on", CODEGEN_OFF);
  static final String PACKAGING = "packaging";
  static final List<String> MODES =
      Stream.concat(CODEGEN_MODES.stream(), Stream.of(PACKAGING)).toList();
  static final List<String> PYTHON_MODES = List.of("python-classic", "python-connect");
  static final List<String> ALL_MODES =
      Stream.concat(MODES.stream(), PYTHON_MODES.stream()).toList();

  enum Outcome {
    PASSED,
    FAILED,
    SKIPPED
  }

  record TestResult(
      String spark, String mode, String feature, String name, Outcome outcome, String reason) {
    String id() {
      return String.join(" ", spark, mode, feature, name);
    }
  }

  /** An earlier certificate binds only the Spark versions that this one covers. */
  static Certificate judge(
      Map<String, String> build,
      List<String> versions,
      List<String> pythonVersions,
      Map<String, List<String>> featuresByMode,
      List<TestResult> tests,
      Map<String, List<String>> gaps,
      List<TestResult> earlier) {
    List<String> problems = new ArrayList<>();
    tests.stream()
        .filter(test -> test.outcome() == Outcome.FAILED)
        .forEach(test -> problems.add("Failed: " + test.id()));
    for (String version : versions) {
      for (String mode : pythonVersions.contains(version) ? ALL_MODES : MODES) {
        if (!runs(version, mode)) {
          continue;
        }
        if (tests.stream()
            .noneMatch(
                test ->
                    test.spark().equals(version)
                        && test.mode().equals(mode)
                        && test.outcome() != Outcome.SKIPPED)) {
          problems.add("No test ran: " + version + " " + mode);
        }
        // A JVM that crashes leaves the results of the features that it had finished.
        featuresByMode.getOrDefault(mode, List.of()).stream()
            .filter(
                feature ->
                    tests.stream()
                        .noneMatch(
                            test ->
                                test.spark().equals(version)
                                    && test.mode().equals(mode)
                                    && test.feature().equals(feature)))
            .forEach(feature -> problems.add("No result: " + version + " " + mode + " " + feature));
      }
    }
    Set<String> ran =
        tests.stream()
            .filter(test -> test.outcome() != Outcome.SKIPPED)
            .map(Certificate::acrossPatches)
            .collect(toSet());
    Set<String> minors = versions.stream().map(Certificate::minor).collect(toSet());
    earlier.stream()
        .filter(
            test ->
                test.outcome() == Outcome.PASSED
                    && minors.contains(minor(test.spark()))
                    && runs(test.spark(), test.mode())
                    && !ran.contains(acrossPatches(test)))
        .forEach(test -> problems.add("Passed earlier, now missing or skipped: " + test.id()));
    return new Certificate(build, versions, pythonVersions, tests, gaps, problems);
  }

  /** As {@code ci/consumer-projects} decides it. */
  static boolean runs(String version, String mode) {
    return !mode.equals(CODEGEN_OFF) || minor(version).equals("3.5");
  }

  private static String acrossPatches(TestResult test) {
    return minor(test.spark()) + test.id().substring(test.spark().length());
  }

  private static String minor(String version) {
    return version.substring(0, version.lastIndexOf('.'));
  }
}
