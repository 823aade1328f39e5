package com.benostreamdb.spark.compat.packaging;

import com.benostreamdb.spark.compat.support.CoreScenarioApp;
import com.benostreamdb.spark.compat.support.Submission;
import com.benostreamdb.spark.compat.support.TestSpark;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("packaging")
class NeighboursTest {
  private static final String ICEBERG =
      "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions";

  @TempDir Path folder;

  private Submission beside(String neighbour, String extension, boolean oursFirst) {
    Path jar = Submission.neighbour(neighbour);
    return new Submission(folder)
        .onClassPath(oursFirst ? List.of(Submission.JAR, jar) : List.of(jar, Submission.JAR))
        .set(
            "spark.sql.extensions",
            oursFirst
                ? Submission.EXTENSION + "," + extension
                : extension + "," + Submission.EXTENSION);
  }

  @ParameterizedTest(name = "ours first: {0}")
  @ValueSource(booleans = {true, false})
  void sharesTablesWithIcebergsRuntime(boolean oursFirst) throws Exception {
    withIcebergCatalog(beside("iceberg", ICEBERG, oursFirst))
        .run(checks("iceberg", oursFirst))
        .assertPassed();
  }

  @ParameterizedTest
  @ValueSource(strings = {"iceberg", "iceberg-1.7"})
  void proceduresOfBothWorkWhereOnlyIcebergsExtensionIsNamed(String release) throws Exception {
    withIcebergCatalog(beside(release, ICEBERG, true))
        .set("spark.sql.extensions", ICEBERG)
        .runSource(Path.of(System.getProperty("compat.interop"), "CallsBesideIceberg.java"))
        .assertPassed();
  }

  private static String[] checks(String neighbour, boolean oursFirst) {
    return !oursFirst || TestSpark.takesLongChecksOf("3.5")
        ? new String[] {neighbour}
        : new String[] {neighbour, CoreScenarioApp.BRIEF};
  }

  private static Submission withIcebergCatalog(Submission submission) {
    return submission
        .set("spark.sql.catalog.ice", "org.apache.iceberg.spark.SparkCatalog")
        .set("spark.sql.catalog.ice.type", "hadoop")
        .set("spark.sql.catalog.ice.warehouse", submission.warehouse());
  }

  @ParameterizedTest(name = "ours first: {0}")
  @ValueSource(booleans = {true, false})
  void worksBesideComet(boolean oursFirst) throws Exception {
    beside("comet", "org.apache.comet.CometSparkSessionExtensions", oursFirst)
        .set("spark.memory.offHeap.enabled", true)
        .set("spark.memory.offHeap.size", "512m")
        .set(
            "spark.shuffle.manager",
            "org.apache.spark.sql.comet.execution.shuffle.CometShuffleManager")
        .run(checks("comet", oursFirst))
        .assertPassed();
  }
}
