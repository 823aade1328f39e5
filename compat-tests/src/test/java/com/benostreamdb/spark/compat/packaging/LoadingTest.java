package com.benostreamdb.spark.compat.packaging;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.benostreamdb.spark.compat.support.CoreScenarioApp;
import com.benostreamdb.spark.compat.support.Submission;
import com.benostreamdb.spark.compat.support.TestSpark;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("packaging")
class LoadingTest {
  @TempDir Path folder;

  private static boolean isLibrary(Path file) {
    return file.endsWith(System.mapLibraryName("benostream"));
  }

  @Test
  void loadsThroughJarsWithNoExtensionNamed() throws Exception {
    new Submission(folder)
        .unset("spark.sql.extensions")
        .submitWith("--jars", Submission.JAR)
        .run()
        .assertPassed();
  }

  @Test
  void loadsThroughPackagesFromAFileRepository() throws Exception {
    String[] artifact =
        Submission.JAR.getFileName().toString().replace(".jar", "").split("(?<=_2\\.1[23])-");
    Path release =
        Files.createDirectories(
            folder.resolve(Path.of("repository", "com", "benostreamdb", artifact[0], artifact[1])));
    Files.copy(Submission.JAR, release.resolve(Submission.JAR.getFileName()));
    Files.copy(
        Submission.JAR.resolveSibling("published.pom"),
        release.resolve(artifact[0] + "-" + artifact[1] + ".pom"));
    // The only resolver, so any dependency or parent in the POM would fail.
    Path ivy =
        Files.writeString(
            folder.resolve("ivysettings.xml"),
            "<ivysettings><settings defaultResolver='files'/><resolvers><ibiblio name='files'"
                + " m2compatible='true' root='"
                + folder.resolve("repository").toUri()
                + "'/></resolvers></ivysettings>");
    new Submission(folder)
        .set("spark.jars.ivySettings", ivy)
        .set("spark.jars.ivy", folder.resolve("ivy"))
        .submitWith("--packages", "com.benostreamdb:" + artifact[0] + ":" + artifact[1])
        .run(CoreScenarioApp.BRIEF)
        .assertPassed();
  }

  @Test
  void takesTheLibraryFromJavaLibraryPathAndOtherwiseNamesThePlatform() throws Exception {
    Path bare = Files.copy(Submission.JAR, folder.resolve("bare.jar"));
    Path libraries = Files.createDirectory(folder.resolve("libraries"));
    try (java.nio.file.FileSystem jar = FileSystems.newFileSystem(bare);
        Stream<Path> entries = Files.walk(jar.getPath("/"))) {
      for (Path library : entries.filter(LoadingTest::isLibrary).toList()) {
        if (library.toString().contains(System.getProperty("os.arch").replace("amd64", "x86_64"))) {
          Files.copy(library, libraries.resolve(library.getFileName().toString()));
        }
        Files.delete(library);
      }
    }
    assertThat(new Submission(folder).submitWith("--jars", bare).run().output())
        .contains("has no native library for the platform", "java.library.path");
    assertThat(folder.resolve("warehouse")).doesNotExist();
    new Submission(folder)
        .submitWith("--jars", bare)
        .jvmOption("-Djava.library.path=" + libraries)
        .run(CoreScenarioApp.BRIEF)
        .assertPassed();
  }

  @Test
  void wrongJarFailsAndNamesTheRightOne() throws Exception {
    String right = TestSpark.isAtLeast("4.0") ? "2.13" : "2.12";
    String wrong = TestSpark.isAtLeast("4.0") ? "2.12" : "2.13";
    Path other =
        Path.of(
            Submission.JAR
                .toString()
                .replace("scala-" + right, "scala-" + wrong)
                .replace("spark_" + right, "spark_" + wrong));
    Submission.Result result = new Submission(folder).submitWith("--jars", other).run();
    assertThat(result.exitCode()).isNotZero();
    assertThat(result.output())
        .containsPattern("Exception in thread \"main\".*Replace it with benostream-spark_" + right);
  }

  @Test
  void runsOnJdk25() throws Exception {
    assumeTrue(TestSpark.isAtLeast("4.2"), "Spark supports JDK 25 from 4.2");
    String home = System.getenv("JAVA25_HOME");
    assumeTrue(home != null, "JAVA25_HOME is not set");
    Submission.Result result =
        new Submission(folder).javaHome(Path.of(home)).submitWith("--jars", Submission.JAR).run();
    result.assertPassed();
    assertThat(result.output()).contains("on Java 25");
  }
}
