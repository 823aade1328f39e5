<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>com.benostreamdb</groupId>
    <artifactId>benostream-parent</artifactId>
    <version>0.2.0</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>benostream-shim-spark41</artifactId>
  <description>What Spark 4.1 changes</description>

  <properties>
    <spark.version>4.1.4</spark.version>
    <scala.binary>2.13</scala.binary>
  </properties>

  <dependencies>
    <dependency>
      <groupId>com.benostreamdb</groupId>
      <artifactId>benostream-shim-spark40</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.apache.spark</groupId>
      <artifactId>spark-sql_${scala.binary}</artifactId>
    </dependency>
  </dependencies>
</project>
