<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>com.benostreamdb</groupId>
    <artifactId>benostream-parent</artifactId>
    <version>0.2.0</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>benostream-connect-declarations</artifactId>
  <description>
    What the plugins use of Spark 4's Connect server, so that the build does not need its jar.
    It is never shipped. ci/test-python runs the plugins in the real server
  </description>

  <properties>
    <spark.version>4.0.5</spark.version>
    <scala.binary>2.13</scala.binary>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.apache.spark</groupId>
      <artifactId>spark-sql_${scala.binary}</artifactId>
    </dependency>
  </dependencies>
</project>
