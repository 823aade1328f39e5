package com.benostreamdb.spark.compat;

@Tag("packaging")
class JarContentsTest {
  @Test
  void everyClassIsInOurPackage() throws IOException {
    try (ZipFile jar = new ZipFile(Submission.JAR.toFile())) {
      assertThat(jar.stream().map(ZipEntry::getName).filter(name -> name.endsWith(".class"))).isNotEmpty().allMatch(name -> name.startsWith("com/benostreamdb/spark/"));
    }
  }

  @Test
  void jarIsSmallAndCarriesItsNotices() throws IOException {
    assertThat(Files.size(Submission.JAR)).isLessThan(60_000_000);
    try (java.nio.file.FileSystem jar = FileSystems.newFileSystem(Submission.JAR)) {
      assertThat(Files.readString(jar.getPath("LICENSE"))).contains("Apache License");
      assertThat(Files.readString(jar.getPath("NOTICE"))).contains("BenoStream for Spark", "Apache Iceberg");
      assertThat(Files.readString(jar.getPath("META-INF/RUST-CRATES.txt"))).contains("==== parquet", "Permission is hereby granted");
    }
  }
}
