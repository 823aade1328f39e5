<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>com.benostreamdb</groupId>
    <artifactId>benostream-bundle</artifactId>
    <version>0.2.0</version>
  </parent>

  <artifactId>benostream-spark_2.13</artifactId>
  <description>BenoStream for Spark 4</description>

  <properties>
    <spark.version>4.0.5</spark.version>
    <scala.binary>2.13</scala.binary>
    <scala.version>2.13.16</scala.version>
  </properties>

  <dependencies>
    <dependency>
      <groupId>com.benostreamdb</groupId>
      <artifactId>benostream-shim-spark42</artifactId>
      <version>${project.version}</version>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <groupId>net.alchim31.maven</groupId>
        <artifactId>scala-maven-plugin</artifactId>
      </plugin>
      <plugin>
        <artifactId>maven-shade-plugin</artifactId>
      </plugin>
      <plugin>
        <groupId>org.codehaus.mojo</groupId>
        <artifactId>flatten-maven-plugin</artifactId>
      </plugin>
    </plugins>
  </build>
</project>
