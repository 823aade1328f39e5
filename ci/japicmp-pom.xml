<?xml version="1.0" encoding="UTF-8"?>
<!-- The class path of japicmp's command line, for ci/check-api. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <groupId>com.benostreamdb</groupId>
  <artifactId>benostream-japicmp</artifactId>
  <version>1</version>

  <dependencies>
    <dependency>
      <groupId>com.github.siom79.japicmp</groupId>
      <artifactId>japicmp</artifactId>
      <version>0.27.0</version>
    </dependency>
  </dependencies>
</project>
