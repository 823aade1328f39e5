package com.benostreamdb.spark.kinds.vector;

import com.benostreamdb.spark.api.Engine;
import com.benostreamdb.spark.api.EngineException;
import com.benostreamdb.spark.api.FileSlice;
import com.benostreamdb.spark.api.RunFile;
import com.benostreamdb.spark.api.RunRows;
import com.benostreamdb.spark.api.RunStep;
import com.benostreamdb.spark.api.SegmentPart;
import com.benostreamdb.spark.api.SegmentSearch;
import com.benostreamdb.spark.common.Context;
import com.benostreamdb.spark.common.task.Executors;
import com.benostreamdb.spark.common.task.NamedJob;
import com.benostreamdb.spark.common.task.SparkTaskMonitor;
import com.benostreamdb.spark.index.Index;
import com.benostreamdb.spark.index.IndexChecks;
import com.benostreamdb.spark.index.Segment;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.TaskContext;
import org.apache.spark.util.LongAccumulator;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Builds runs in Spark's tasks, with one job for each step. Tasks hand their codes on as files,
 * which outlast a lost executor.
 */
final class RunBuild {
  private static final Logger LOG = LoggerFactory.getLogger(RunBuild.class);

  /** A smaller run is soon built again, and its centre is made of too few rows to keep. */
  private static final long MIN_TRIMMED_ROWS = 8192;

  private static final String HEAD = ".segment";
  private static final String LISTS = ".lists";

  private final Context context;
  private final Index index;
  private final String folder;
  private final LongAccumulator progress;

  RunBuild(Context context, Index index, String folder) {
    this.context = context;
    this.index = index;
    this.folder = folder;
    this.progress = context.sparkContext().longAccumulator("rows indexed");
  }

  List<Segment> build(List<RunPlan> plans) {
    List<RunPlan> small = plans.stream().filter(RunPlan::isSmall).toList();
    List<RunFile> heads =
        run(
            nameOf(small),
            small.stream().map(plan -> new WholeRun(plan.training(), folder, progress)).toList());
    List<Segment> runs = new ArrayList<>();
    IntStream.range(0, small.size())
        .forEach(at -> runs.add(segmentOf(heads.get(at), List.of(), small.get(at).slices())));
    List<RunPlan> large = plans.stream().filter(plan -> !plan.isSmall()).toList();
    if (!large.isEmpty()) {
      String exchange = context.sparkContext().isLocal() ? localFolder() : folder + "/exchange";
      try {
        runs.addAll(buildInSteps(large, exchange));
      } finally {
        context.storage().deleteFolder(exchange);
      }
    }
    return runs;
  }

  private List<Segment> buildInSteps(List<RunPlan> plans, String exchange) {
    String name = nameOf(plans);
    int runs = plans.size();
    List<RunFile> models =
        only(
            steps(
                name + ", training",
                exchange,
                ".model",
                runs,
                run -> List.of(plans.get(run).training())));
    List<List<RunFile>> spills =
        steps(name, exchange, ".spill", runs, run -> encodings(plans.get(run), models.get(run)));
    List<List<RunFile>> listFiles =
        steps(
            name + ", writing lists",
            folder,
            LISTS,
            runs,
            run -> {
              int parts = plans.get(run).listFiles();
              return IntStream.range(0, parts)
                  .<RunStep>mapToObj(
                      part -> new RunStep.Merge(models.get(run), spills.get(run), part, parts))
                  .toList();
            });
    List<RunFile> heads =
        only(
            steps(
                name + ", calibrating",
                folder,
                HEAD,
                runs,
                run ->
                    List.of(
                        new RunStep.Finish(models.get(run), spills.get(run), listFiles.get(run)))));
    return IntStream.range(0, runs)
        .mapToObj(run -> segmentOf(heads.get(run), listFiles.get(run), plans.get(run).slices()))
        .toList();
  }

  private static List<RunStep> encodings(RunPlan plan, RunFile model) {
    List<RunStep> steps = new ArrayList<>();
    long ordinal = 0;
    for (RunRows rows : plan.spills()) {
      steps.add(new RunStep.Encode(model, rows, ordinal));
      ordinal += FileSlice.totalRows(rows.slices());
    }
    return steps;
  }

  /**
   * Writes runs again with only the rows of their parts. Returns the rows of those that have to be
   * built instead.
   */
  List<List<FileSlice>> trim(List<SegmentSearch> sources, Consumer<Segment> trimmed) {
    List<List<FileSlice>> rest = new ArrayList<>();
    for (SegmentSearch source : sources) {
      List<FileSlice> rows = source.parts().stream().map(SegmentPart::slice).toList();
      Optional<Segment> run =
          source.rows() < MIN_TRIMMED_ROWS ? Optional.empty() : trim(source, rows);
      run.ifPresentOrElse(trimmed, () -> rest.add(rows));
    }
    return rest;
  }

  private Optional<Segment> trim(SegmentSearch source, List<FileSlice> rows) {
    String name =
        String.format(Locale.ROOT, "Rewrite index %s: %,d rows", index.name(), source.rows());
    Segment run =
        index.segments().stream()
            .filter(segment -> segment.path().equals(source.path()))
            .findFirst()
            .orElseThrow();
    List<List<RunFile>> attempts =
        run(
            name,
            IntStream.range(0, RunFiles.sizesOf(run).size() - 1)
                .mapToObj(
                    file ->
                        new Attempt(
                            new Step(new RunStep.Trim(source, file), folder, LISTS, progress)))
                .toList());
    List<RunFile> listFiles = attempts.stream().flatMap(List::stream).toList();
    List<RunFile> head =
        attempts.contains(List.of())
            ? List.of()
            : run(
                    name,
                    List.of(
                        new Attempt(
                            new Step(
                                new RunStep.FinishTrim(source, listFiles),
                                folder,
                                HEAD,
                                progress))))
                .get(0);
    if (head.isEmpty()) {
      listFiles.forEach(file -> context.storage().delete(file.path()));
    }
    return head.stream().findFirst().map(file -> segmentOf(file, listFiles, rows));
  }

  private Segment segmentOf(RunFile head, List<RunFile> listFiles, List<FileSlice> rows) {
    IndexChecks.sizeOfBuilt(context.storage(), head.path());
    return RunFiles.segmentOf(head, listFiles, rows);
  }

  private String nameOf(List<RunPlan> plans) {
    return String.format(
        Locale.ROOT,
        "Build index %s: %,d rows",
        index.name(),
        plans.stream().mapToLong(plan -> FileSlice.totalRows(plan.slices())).sum());
  }

  /** Runs the steps of all runs as one job, and gives the files of each run. */
  private List<List<RunFile>> steps(
      String name, String target, String suffix, int runs, IntFunction<List<RunStep>> ofRun) {
    List<List<RunStep>> steps = IntStream.range(0, runs).mapToObj(ofRun).toList();
    Iterator<RunFile> files =
        run(
                name,
                steps.stream()
                    .flatMap(List::stream)
                    .map(step -> new Step(step, target, suffix, progress))
                    .toList())
            .iterator();
    return steps.stream()
        .map(own -> Stream.generate(files::next).limit(own.size()).toList())
        .toList();
  }

  private static List<RunFile> only(List<List<RunFile>> files) {
    return files.stream().map(own -> own.get(0)).toList();
  }

  private <T> List<T> run(String name, List<? extends NamedJob.Task<T>> tasks) {
    return tasks.isEmpty() ? List.of() : NamedJob.run(context, name, tasks);
  }

  private static String localFolder() {
    return Executors.localFolder() + "/benostream-run-" + UUID.randomUUID();
  }

  /** Each attempt writes its own file, so a retry never changes one. */
  private record Step(RunStep step, String folder, String suffix, LongAccumulator progress)
      implements NamedJob.Task<RunFile> {
    @Override
    public RunFile run(Engine engine) {
      TaskContext task = TaskContext.get();
      return engine.buildRun(
          folder + "/" + task.partitionId() + "-" + task.taskAttemptId() + suffix,
          step,
          SparkTaskMonitor.showing(progress));
    }
  }

  /** Gives no file if the run cannot be trimmed. */
  private record Attempt(Step step) implements NamedJob.Task<List<RunFile>> {
    @Override
    public List<RunFile> run(Engine engine) {
      try {
        return List.of(step.run(engine));
      } catch (EngineException e) {
        if (!Set.of(
                EngineException.Kind.CORRUPT,
                EngineException.Kind.NOT_FOUND,
                EngineException.Kind.UNSUPPORTED)
            .contains(e.kind())) {
          throw e;
        }
        LOG.info("A run is built again from the table: {}", e.getMessage());
        return List.of();
      }
    }
  }

  private record WholeRun(RunStep.Train training, String folder, LongAccumulator progress)
      implements NamedJob.Task<RunFile> {
    @Override
    public RunFile run(Engine engine) {
      String exchange = localFolder();
      try {
        RunFile model = new Step(training, exchange, ".model", progress).run(engine);
        RunFile spill =
            new Step(new RunStep.Encode(model, training.rows(), 0), exchange, ".spill", progress)
                .run(engine);
        return new Step(
                new RunStep.Finish(model, List.of(spill), List.of()), folder, HEAD, progress)
            .run(engine);
      } finally {
        engine.storage().deleteFolder(exchange);
      }
    }
  }
}
