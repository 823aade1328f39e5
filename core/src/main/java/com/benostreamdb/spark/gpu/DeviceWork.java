package com.benostreamdb.spark.gpu;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import com.benostreamdb.spark.api.DeviceUse;
import com.benostreamdb.spark.api.GpuGrant;
import java.io.Serializable;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.util.AccumulatorV2;
import org.jspecify.annotations.Nullable;

/** Gives an operator's tasks their devices, and counts what each device does. */
public record DeviceWork(
    GpuSettings settings, Map<String, ? extends AccumulatorV2<? super Long, ?>> counters)
    implements Serializable {
  /** Metrics are declared before any task has seen its machine. */
  private static final int COUNTED_GPUS = 8;

  private static final String FAILURES = "gpuFailures";

  /** By their keys among an operator's metrics. */
  public static <T> Map<String, T> createCounters(Function<String, T> named) {
    Map<String, T> counters = new HashMap<>();
    Stream.concat(
            Stream.of(GpuContext.CPU, GpuContext.SOFTWARE, GpuContext.OTHER_GPU),
            IntStream.range(0, COUNTED_GPUS).mapToObj(GpuContext::gpu))
        .forEach(device -> counters.put(key(device), named.apply("pairs compared on " + device)));
    counters.put(FAILURES, named.apply("GPU failures"));
    return counters;
  }

  private static String key(String device) {
    return "pairsOn"
        + Stream.of(device.toLowerCase(Locale.ROOT).split(" ", -1))
            .map(word -> Character.toUpperCase(word.charAt(0)) + word.substring(1))
            .collect(joining());
  }

  /** Binds the running task. Null stands for the CPU. */
  public @Nullable GpuGrant grant() {
    return GpuContextResolver.bind(settings).grant();
  }

  public void record(DeviceUse use) {
    GpuContext context = GpuContextResolver.bind(settings);
    add(key(GpuContext.CPU), use.cpuPairs());
    String own = key(context.device());
    add(counters.containsKey(own) ? own : key(GpuContext.OTHER_GPU), use.gpuPairs());
    String failure = use.failure();
    if (failure != null) {
      context.fail(failure);
      add(FAILURES, 1);
    }
  }

  private void add(String key, long amount) {
    // Spark's UI leaves out a metric that no task has touched.
    if (amount > 0) {
      requireNonNull(counters.get(key)).add(amount);
    }
  }
}
