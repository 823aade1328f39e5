package com.benostreamdb.spark;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.benostreamdb.spark.jni.NativeEngine;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.library.Architectures.LayeredArchitecture;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
  private static final JavaClasses PRODUCT =
      new ClassFileImporter()
          // A run of one test builds into another folder than ArchUnit expects.
          .withImportOption(location -> !location.contains("/test-classes/"))
          .importPackages("com.benostreamdb.spark");
  private static final String ROOT = "com.benostreamdb.spark";
  private static final String API = ROOT + ".api";
  private static final String JNI = ROOT + ".jni";

  @Test
  void contractKnowsOnlyTheJdkAndArrow() {
    classes()
        .that()
        .resideInAPackage(API)
        .should()
        .onlyDependOnClassesThat()
        .resideInAnyPackage(API, "java..", "org.apache.arrow..", "org.jspecify..")
        .check(PRODUCT);
  }

  @Test
  void nativeLayerKnowsNeitherSparkNorIceberg() {
    classes()
        .that()
        .resideInAPackage(JNI)
        .should()
        .onlyDependOnClassesThat()
        .resideInAnyPackage(
            API, JNI, "java..", "org.apache.arrow..", "com.fasterxml.jackson..", "org.jspecify..")
        .check(PRODUCT);
  }

  @Test
  void eachLayerUsesOnlyThoseBelowIt() {
    List<String> layers =
        List.of("common", "storage", "source", "index", "read", "kinds", "write", "catalog", "sql");
    LayeredArchitecture architecture = layeredArchitecture().consideringOnlyDependenciesInLayers();
    for (String layer : layers) {
      List<String> packages = new ArrayList<>(List.of(ROOT + "." + layer + ".."));
      // The public classes keep the packages that users know.
      if (layer.equals("common")) {
        packages.addAll(List.of(API, JNI, ROOT + ".gpu"));
      } else if (layer.equals("sql")) {
        packages.addAll(
            List.of(ROOT, ROOT + ".connect..", ROOT + ".functions", ROOT + ".hyperspace"));
      }
      architecture = architecture.layer(layer).definedBy(packages.toArray(String[]::new));
    }
    architecture = architecture.whereLayer(layers.get(0)).mayNotAccessAnyLayer();
    for (int at = 1; at < layers.size(); at++) {
      architecture =
          architecture
              .whereLayer(layers.get(at))
              .mayOnlyAccessLayers(layers.subList(0, at).toArray(String[]::new));
    }
    architecture.ensureAllClassesAreContainedInArchitecture().check(PRODUCT);
  }

  @Test
  void kindsDoNotKnowEachOther() {
    slices().matching(ROOT + ".kinds.(*)..").should().notDependOnEachOther().check(PRODUCT);
  }

  @Test
  void plannersAreHandedTheEngineAndTheSession() {
    noClasses()
        .that()
        .resideInAnyPackage(
            ROOT + ".source..",
            ROOT + ".index..",
            ROOT + ".read..",
            ROOT + ".kinds..",
            ROOT + ".sql.rules..")
        .should()
        .callMethod(NativeEngine.class, "get")
        .orShould()
        .callMethod(SparkSession.class, "active")
        .check(PRODUCT);
  }

  @Test
  void everyPackageSaysItsJob() throws IOException {
    try (Stream<Path> files = Files.walk(Path.of("src/main/java"))) {
      assertThat(files.filter(Files::isRegularFile).map(Path::getParent).distinct())
          .isNotEmpty()
          .allSatisfy(folder -> assertThat(folder.resolve("package-info.java")).exists());
    }
  }

  @Test
  void coreLeavesWhatChangesBetweenVersionsToTheShims() {
    noClasses()
        .should()
        .dependOnClassesThat()
        .haveNameMatching(
            ".*\\.(CatalogManager|ArrowUtils|DataSourceV2Relation|UnresolvedFunction)")
        .check(PRODUCT);
  }
}
