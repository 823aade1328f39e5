package com.benostreamdb.spark.ci;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** A certificate for people to read. */
final class MarkdownReport {
  private final Certificate certificate;
  private final List<String> lines = new ArrayList<>();

  private MarkdownReport(Certificate certificate) {
    this.certificate = certificate;
  }

  static String of(Certificate certificate) {
    MarkdownReport report = new MarkdownReport(certificate);
    report.lines.add(certificate.problems().isEmpty() ? "**Certified.**" : "**Not certified.**");
    report.list("Problems", certificate.problems());
    report.list(
        "Build",
        certificate.build().entrySet().stream()
            .map(fact -> fact.getKey() + ": `" + fact.getValue() + "`")
            .toList());
    report.table(
        "Features, with codegen on and off (passed/failed/skipped)", Certificate.CODEGEN_MODES);
    report.table("Packaging (passed/failed/skipped)", List.of(Certificate.PACKAGING));
    report.list(
        "What a version cannot do (tested for its error)",
        certificate.gaps().entrySet().stream()
            .filter(gap -> !gap.getValue().isEmpty())
            .map(gap -> gap.getKey() + ": " + String.join("; ", gap.getValue()))
            .toList());
    report.list(
        "Skipped",
        certificate.tests().stream()
            .filter(test -> test.outcome() == Certificate.Outcome.SKIPPED)
            .map(test -> test.spark() + ": " + test.reason())
            .distinct()
            .toList());
    return String.join("\n", report.lines) + "\n";
  }

  private void list(String heading, List<String> items) {
    if (!items.isEmpty()) {
      lines.add("\n### " + heading + "\n");
      items.forEach(item -> lines.add("- " + item));
    }
  }

  private void table(String heading, List<String> modes) {
    lines.add("\n### " + heading + "\n");
    row(
        "",
        modes,
        (version, mode) -> (version + " " + mode.replaceFirst("codegen-|packaging", "")).strip());
    row("---", modes, (version, mode) -> "---");
    certificate.tests().stream()
        .filter(test -> modes.contains(test.mode()))
        .map(Certificate.TestResult::feature)
        .distinct()
        .sorted()
        .forEach(feature -> row(feature, modes, (version, mode) -> counts(version, mode, feature)));
  }

  private void row(
      String label, List<String> modes, java.util.function.BinaryOperator<String> cell) {
    lines.add(
        certificate.versions().stream()
            .flatMap(version -> modes.stream().map(mode -> cell.apply(version, mode)))
            .collect(joining(" | ", "| " + label + " | ", " |")));
  }

  private String counts(String version, String mode, String feature) {
    return Arrays.stream(Certificate.Outcome.values())
        .map(
            outcome ->
                String.valueOf(
                    certificate.tests().stream()
                        .filter(
                            test ->
                                test.spark().equals(version)
                                    && test.mode().equals(mode)
                                    && test.feature().equals(feature)
                                    && test.outcome() == outcome)
                        .count()))
        .collect(joining("/"));
  }
}
