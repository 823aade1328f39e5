package com.benostreamdb.spark.ci;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;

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
        "Features, with codegen on and off (passed/failed/skipped)",
        certificate.versions(),
        Certificate.CODEGEN_MODES);
    report.table(
        "Packaging (passed/failed/skipped)",
        certificate.versions(),
        List.of(Certificate.PACKAGING));
    report.table(
        "Python (passed/failed/skipped)", certificate.pythonVersions(), Certificate.PYTHON_MODES);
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

  private record Column(String version, String mode) {
    String heading() {
      return (version + " " + mode.replaceFirst("codegen-|python-|packaging", "")).strip();
    }
  }

  private void table(String heading, List<String> versions, List<String> modes) {
    if (versions.isEmpty()) {
      return;
    }
    List<Column> columns =
        versions.stream()
            .flatMap(version -> modes.stream().map(mode -> new Column(version, mode)))
            .filter(column -> Certificate.runs(column.version(), column.mode()))
            .toList();
    lines.add("\n### " + heading + "\n");
    row("", columns, Column::heading);
    row("---", columns, column -> "---");
    certificate.tests().stream()
        .filter(test -> modes.contains(test.mode()))
        .map(Certificate.TestResult::feature)
        .distinct()
        .sorted()
        .forEach(feature -> row(feature, columns, column -> counts(column, feature)));
  }

  private void row(String label, List<Column> columns, Function<Column, String> cell) {
    lines.add(columns.stream().map(cell).collect(joining(" | ", "| " + label + " | ", " |")));
  }

  private String counts(Column column, String feature) {
    return Arrays.stream(Certificate.Outcome.values())
        .map(
            outcome ->
                String.valueOf(
                    certificate.tests().stream()
                        .filter(
                            test ->
                                test.spark().equals(column.version())
                                    && test.mode().equals(column.mode())
                                    && test.feature().equals(feature)
                                    && test.outcome() == outcome)
                        .count()))
        .collect(joining("/"));
  }
}
