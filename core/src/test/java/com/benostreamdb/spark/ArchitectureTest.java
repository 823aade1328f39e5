package com.benostreamdb.spark;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
  private static final JavaClasses PRODUCT =
      new ClassFileImporter()
          .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
          .importPackages("com.benostreamdb.spark");
  private static final String API = "com.benostreamdb.spark.api";
  private static final String JNI = "com.benostreamdb.spark.jni";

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
  void packagesHaveNoCycles() {
    slices().matching("com.benostreamdb.spark.(*)..").should().beFreeOfCycles().check(PRODUCT);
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
