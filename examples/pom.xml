<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>com.benostreamdb</groupId>
    <artifactId>benostream-parent</artifactId>
    <version>0.2.0</version>
  </parent>

  <artifactId>benostream-examples</artifactId>
  <description>The examples. They are only linted here; bin/with-spark runs them from source</description>

  <properties>
    <maven.install.skip>true</maven.install.skip>
    <nullaway>-Xep:NullAway:ERROR -XepOpt:NullAway:OnlyNullMarked=false -XepOpt:NullAway:AnnotatedPackages= -Xep:DefaultPackage:OFF</nullaway>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.apache.spark</groupId>
      <artifactId>spark-sql_${scala.binary}</artifactId>
    </dependency>
  </dependencies>

  <build>
    <sourceDirectory>.</sourceDirectory>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <configuration>
          <excludes>
            <!-- It needs Spark 4's Connect client. ci/test-python runs it. -->
            <exclude>ConnectClient.java</exclude>
          </excludes>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
