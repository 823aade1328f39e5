package com.benostreamdb.spark.ci;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CertificateTest {
  private static final String SKIPPED =
      "<skipped type='Aborted'>Aborted: Assumption failed: no JDK\nat somewhere</skipped>";

  @TempDir Path consumers;
  @TempDir Path suite;
  private List<String> pythonVersions = List.of();

  private void write(String mode, String... bodies) throws IOException {
    Path folder = Files.createDirectories(consumers.resolve("3.5.10/results/" + mode));
    Files.writeString(
        folder.resolve("TEST-a.xml"),
        IntStream.range(0, bodies.length)
            .mapToObj(
                i ->
                    "<testcase classname='a.b.VectorSearchTest' name='t"
                        + i
                        + "'>"
                        + bodies[i]
                        + "</testcase>")
            .collect(joining("", "<testsuite>", "</testsuite>")));
  }

  private Certificate judge(List<Certificate.TestResult> earlier, String... versions)
      throws IOException {
    return Certificate.judge(
        Map.of(),
        List.of(versions),
        pythonVersions,
        TestResults.expectedFeatures(suite),
        new TestResults(consumers).of("3.5.10"),
        Map.of(),
        earlier);
  }

  @BeforeEach
  void everythingPasses() throws IOException {
    for (String mode : Certificate.MODES) {
      write(mode, "", "");
    }
  }

  @Test
  void reportCountsEachOutcome() throws IOException {
    assertThat(MarkdownReport.of(judge(List.of(), "3.5.10"))).startsWith("**Certified");
    write("codegen-off", "", "<failure/>", "<error/>", SKIPPED);
    assertThat(MarkdownReport.of(judge(List.of(), "3.5.10")))
        .startsWith("**Not certified")
        .contains(
            "| Vector search | 2/0/0 | 1/2/1 |",
            "Failed: 3.5.10 codegen-off Vector search t2",
            "- 3.5.10: no JDK\n");
  }

  @Test
  void featureWithoutResultsFails() throws IOException {
    Files.writeString(suite.resolve("VectorSearchTest.java"), "");
    Files.writeString(suite.resolve("ClusterTest.java"), "@Tag(\"packaging\")");
    assertThat(judge(List.of(), "3.5.10").problems())
        .containsExactly("No result: 3.5.10 packaging Cluster");
  }

  @Test
  void pythonTestsAreCountedAndRequired() throws IOException {
    pythonVersions = List.of("3.5.10");
    Files.writeString(
        Files.createDirectories(consumers.resolve("3.5.10/results/python-classic"))
            .resolve("a.xml"),
        """
        <testsuites><testsuite>
          <testcase classname='tests.classic.test_set_up' name='test_a'/>
          <testcase classname='' name='tests.test_graphs'><error/></testcase>
        </testsuite></testsuites>
        """);
    assertThat(MarkdownReport.of(judge(List.of(), "3.5.10")))
        .contains(
            "| 3.5.10 classic | 3.5.10 connect |",
            "| Set up | 1/0/0 | 0/0/0 |",
            "Failed: 3.5.10 python-classic Graphs",
            "No test ran: 3.5.10 python-connect");
  }

  @Test
  void missingOrEmptyCellFails() throws IOException {
    write("codegen-on", SKIPPED);
    assertThat(judge(List.of(), "3.5.10", "4.2.1").problems())
        .containsExactly(
            "No test ran: 3.5.10 codegen-on",
            "No test ran: 4.2.1 codegen-on",
            "No test ran: 4.2.1 packaging");
  }

  @Test
  void testThatPassedEarlierMayNotVanishOrBeSkipped() throws IOException {
    List<Certificate.TestResult> earlier = judge(List.of(), "3.5.10").tests();
    assertThat(judge(earlier, "3.5.10").problems()).isEmpty();
    write("codegen-on", "");
    write("codegen-off", "", SKIPPED);
    assertThat(judge(earlier, "3.5.10").problems())
        .hasSize(2)
        .allMatch(problem -> problem.startsWith("Passed earlier") && problem.endsWith("t1"));
  }
}
