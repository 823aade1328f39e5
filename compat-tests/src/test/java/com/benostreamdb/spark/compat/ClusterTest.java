package com.benostreamdb.spark.compat;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("packaging")
class ClusterTest {
  @Test
  void coreScenariosRunOnTwoExecutorJvmsWithKryo(@TempDir Path folder) throws Exception {
    // The workers start executors from a Spark home, which here is stock Spark's jars alone.
    Path jars = Files.createDirectory(folder.resolve("jars"));
    int number = 0;
    for (Path jar : Submission.stockSpark()) {
      if (Files.isRegularFile(jar)) {
        Files.createSymbolicLink(jars.resolve(number++ + "-" + jar.getFileName()), jar);
      }
    }
    new Submission(folder)
        .set("spark.master", "local-cluster[2,1,1024]")
        .set("spark.serializer", "org.apache.spark.serializer.KryoSerializer")
        .set("spark.task.maxFailures", 1)
        .set("spark.executor.extraJavaOptions", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")
        .submitWith("--jars", Submission.JAR)
        .run("cluster")
        .assertPassed();

    List<Path> logs = SparkSuite.filesUnder(folder.resolve("work"), "stderr");
    assertThat(logs).hasSize(2);
    for (Path log : logs) {
      assertThat(Files.readString(log)).as("each executor did work").contains("Finished task");
    }
  }
}
