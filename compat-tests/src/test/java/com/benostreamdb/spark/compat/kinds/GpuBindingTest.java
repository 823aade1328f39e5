package com.benostreamdb.spark.compat.kinds;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.benostreamdb.spark.compat.support.StoreSuite;
import com.benostreamdb.spark.compat.support.Submission;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The GPUs here are Mesa's software driver, behind a mock that gives it another identity. */
@Tag("packaging")
class GpuBindingTest {
  private static final String DRIVERS = "VK_ICD_FILENAMES";

  @TempDir Path folder;

  private Submission submission() {
    return new Submission(folder)
        .onClassPath(List.of(Submission.JAR))
        .application(GpuScenarioApp.class);
  }

  private Path mockGpu(int uuidByte, int submits) throws IOException, InterruptedException {
    Path library = folder.resolve("libgpu" + uuidByte + ".so");
    Path source =
        Path.of(
            System.getProperty("compat.interop"), "../native/crates/gpu/examples/mock_driver.rs");
    ProcessBuilder rustc =
        new ProcessBuilder(
                "rustc",
                "--edition=2024",
                "--crate-type=cdylib",
                "-o",
                library.toString(),
                source.toString())
            .redirectErrorStream(true);
    rustc.environment().putAll(Map.of("MOCK_UUID", "" + uuidByte, "MOCK_SUBMITS", "" + submits));
    Process compiler = rustc.start();
    String output = new String(compiler.getInputStream().readAllBytes(), UTF_8);
    assertThat(compiler.waitFor()).as(output).isZero();
    return Files.writeString(
        folder.resolve("gpu" + uuidByte + ".json"),
        "{\"file_format_version\": \"1.0.0\", \"ICD\": {\"api_version\": \"1.1.0\","
            + " \"library_path\": \"./"
            + library.getFileName()
            + "\"}}");
  }

  @Test
  void resourcesFromADiscoveryScriptBindEachExecutorToItsOwnGpu() throws Exception {
    Path script =
        Files.writeString(
            folder.resolve("discover"),
            """
            #!/bin/sh
            mkdir "$0.taken" 2>/dev/null
            echo '{"name": "gpu", "addresses": ["'$?'"]}'
            """);
    assertThat(script.toFile().setExecutable(true)).isTrue();
    Path classes = Path.of(getClass().getProtectionDomain().getCodeSource().getLocation().toURI());
    submission()
        .onCluster()
        .environment(DRIVERS, mockGpu(0x22, 1 << 30) + ":" + mockGpu(0x11, 1 << 30))
        .environment("CUDA_VISIBLE_DEVICES", "1,GPU-11111111-1111")
        .set("spark.executor.extraClassPath", classes + ":" + Submission.JAR)
        .set("spark.locality.wait", 0)
        .set("spark.worker.resource.gpu.amount", 1)
        .set("spark.worker.resource.gpu.discoveryScript", script)
        .set("spark.executor.resource.gpu.amount", 1)
        .set("spark.task.resource.gpu.amount", 1)
        .run("resources")
        .assertPassed();
  }

  @Test
  void gpuThatIsLostInMidTaskLeavesTheRestToTheCpu() throws Exception {
    StoreSuite.runsOn("4.0");
    Submission.Result result =
        submission()
            .set("spark.master", "local[1]")
            .environment(DRIVERS, mockGpu(0x11, 12))
            .run("loss");
    result.assertPassed();
    assertThat(result.output()).contains("GPU 0: it was lost", "finishes on the CPU");
  }

  @Test
  void machineWithoutADriverUsesTheCpu() throws Exception {
    StoreSuite.runsOn("4.2");
    submission().environment(DRIVERS, folder.resolve("none.json")).run("none").assertPassed();
  }
}
