<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>com.benostreamdb</groupId>
    <artifactId>benostream-parent</artifactId>
    <version>0.2.0</version>
  </parent>

  <artifactId>benostream-ci</artifactId>
  <description>Runs the compatibility suite on each Spark version, and reports on it</description>

  <properties>
    <maven.install.skip>true</maven.install.skip>
    <skipTests>false</skipTests>
    <!-- Minor versions from ci/spark-versions, exact versions, or "all". -->
    <compat.versions>3.5 4.2</compat.versions>
    <!-- "smoke", a subset with codegen; "split", the suite in one codegen mode for each jar; "suite"; or "certify", with the packaging checks. -->
    <compat.scope>split</compat.scope>
    <compat.threads>2</compat.threads>
    <compat.ignoreFailures>false</compat.ignoreFailures>
  </properties>

  <dependencies>
    <dependency>
      <groupId>com.fasterxml.jackson.core</groupId>
      <artifactId>jackson-databind</artifactId>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <groupId>org.codehaus.mojo</groupId>
        <artifactId>exec-maven-plugin</artifactId>
        <executions>
          <execution>
            <id>consumer-projects</id>
            <phase>pre-integration-test</phase>
            <goals>
              <goal>exec</goal>
            </goals>
            <configuration>
              <executable>${basedir}/consumer-projects</executable>
              <arguments>
                <argument>${project.build.directory}/consumers</argument>
                <argument>${project.version}</argument>
                <argument>${compat.scope}</argument>
                <argument>${compat.versions}</argument>
              </arguments>
              <skip>${skipTests}</skip>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-invoker-plugin</artifactId>
        <version>3.10.1</version>
        <configuration>
          <skipInvocation>${skipTests}</skipInvocation>
          <projectsDirectory>${project.build.directory}/consumers</projectsDirectory>
          <ignoreFailures>${compat.ignoreFailures}</ignoreFailures>
          <parallelThreads>${compat.threads}</parallelThreads>
          <streamLogsOnFailures>true</streamLogsOnFailures>
          <mavenOpts>-XX:TieredStopAtLevel=1 -XX:+UseSerialGC</mavenOpts>
          <properties>
            <junit.version>${junit.version}</junit.version>
            <assertj.version>${assertj.version}</assertj.version>
          </properties>
        </configuration>
        <executions>
          <execution>
            <goals>
              <goal>run</goal>
            </goals>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
