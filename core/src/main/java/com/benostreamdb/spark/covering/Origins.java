package com.benostreamdb.spark.covering;

import com.benostreamdb.spark.foreign.FileSource;
import com.benostreamdb.spark.foreign.ReadOptions;
import com.benostreamdb.spark.iceberg.IcebergTable;
import com.benostreamdb.spark.index.Index;
import com.benostreamdb.spark.jni.NativeEngine;
import com.benostreamdb.spark.plan.Plans;
import com.benostreamdb.spark.storage.Locations;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SchemaParser;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructType;

/** Records where a Hyperspace index's rows come from, and finds them again. */
public final class Origins {
  private static final String OUR_FORMAT = "benostream";

  /** A comma inside braces belongs to its pattern. */
  private static final Pattern GLOB = Pattern.compile("(?:\\{[^{}]*+\\}|[^,])++");

  private Origins() {}

  public static Index.Origin of(IcebergTable table) {
    return new Index.Origin(
        OUR_FORMAT,
        table.uuid(),
        List.of(table.location()),
        false,
        Map.of(),
        SchemaParser.toJson(table.schema()));
  }

  public static Index.Origin of(FileSource files) {
    Optional<String> option = files.options().get(ReadOptions.GLOBS);
    List<String> paths =
        option
            .map(
                text ->
                    GLOB.matcher(text)
                        .results()
                        .map(
                            pattern ->
                                Locations.qualify(pattern.group().strip(), SparkSession.active()))
                        .toList())
            .orElseGet(files::roots);
    if (option.isPresent()) {
      Set<String> matched = Set.copyOf(expand(paths));
      files.roots().stream()
          .filter(root -> !matched.contains(root))
          .findFirst()
          .ifPresent(
              root -> {
                throw new IllegalArgumentException(
                    "The DataFrame reads "
                        + root
                        + ", which no pattern of "
                        + ReadOptions.GLOBS
                        + " matches. Give the option the patterns that the DataFrame was read"
                        + " with");
              });
    }
    Map<String, String> options = files.options().toKeep();
    options.computeIfPresent(
        "basepath", (name, path) -> Locations.qualify(path, SparkSession.active()));
    return new Index.Origin(
        files.format(), null, paths, option.isPresent(), options, files.relation().schema().json());
  }

  /** The source as it is now. */
  public static IcebergTable load(Index index, HyperspaceStore store) {
    Index.Origin origin = originOf(index);
    if (origin.table() != null) {
      return IcebergTable.load(NativeEngine.get().storage(), origin.paths().get(0))
          .filter(table -> isOf(index, table))
          .orElseThrow(
              () ->
                  new IllegalArgumentException(
                      "The table of the index "
                          + index.name()
                          + " is no longer at "
                          + origin.paths().get(0)
                          + ". Delete the index"));
    }

    List<String> paths =
        origin.globbed()
            ? expand(origin.paths())
            : origin.paths().stream().filter(Origins::exists).toList();
    if (paths.isEmpty()) {
      throw new IllegalArgumentException(
          "The source of the index "
              + index.name()
              + " is gone: nothing is at "
              + String.join(", ", origin.paths())
              + ". Put it back, or delete the index");
    }
    Dataset<Row> rows =
        SparkSession.active()
            .read()
            .format(origin.format())
            .options(origin.options())
            .option("__globPaths__", "false")
            .schema(schemaOf(index))
            .load(paths.toArray(String[]::new));
    FileSource files =
        FileSource.of(
                Plans.last(
                    Plans.chain(rows.queryExecution().analyzed(), Project.class::isInstance)))
            .orElseThrow(
                () ->
                    new IllegalArgumentException(
                        "This session does not read "
                            + origin.format()
                            + " with Spark's usual reader. Add it to"
                            + " spark.sql.sources.useV1SourceList"));
    files.checkIsPlain();
    return files.readAfter(schemaOf(index), store.folder(), List.of());
  }

  /** The source's columns when the index was created, under the ids that it knows them by. */
  public static Schema columnsOf(Index index) {
    Index.Origin origin = originOf(index);
    return origin.table() == null
        ? FileSource.numbered(schemaOf(index))
        : SchemaParser.fromJson(origin.schema());
  }

  static StructType schemaOf(Index index) {
    return (StructType) DataType.fromJson(originOf(index).schema());
  }

  static boolean isOf(Index index, IcebergTable table) {
    return table.uuid().equals(originOf(index).table());
  }

  /** Those of the indexes that hold a file under one of the source's roots. */
  static List<Index> over(FileSource source, List<Index> indexes) {
    Set<String> roots = indexes.isEmpty() ? Set.of() : Set.copyOf(source.roots());
    return indexes.stream()
        .filter(index -> originOf(index).format().equals(source.format()))
        .filter(
            index ->
                originOf(index).paths().stream().anyMatch(roots::contains)
                    || index.segments().stream()
                        .flatMap(segment -> segment.slices().stream())
                        .anyMatch(file -> isUnder(file.path(), roots)))
        .toList();
  }

  private static boolean isUnder(String path, Set<String> roots) {
    return IntStream.iterate(path.length(), end -> end > 0, end -> path.lastIndexOf('/', end - 1))
        .anyMatch(end -> roots.contains(path.substring(0, end)));
  }

  private static Index.Origin originOf(Index index) {
    return Objects.requireNonNull(index.origin());
  }

  private static boolean exists(String location) {
    try {
      Path path = new Path(location);
      return fileSystemOf(path).exists(path);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static List<String> expand(List<String> patterns) {
    Set<String> paths = new LinkedHashSet<>();
    try {
      for (String pattern : patterns) {
        Path path = new Path(pattern);
        for (FileStatus match :
            Objects.requireNonNullElse(fileSystemOf(path).globStatus(path), new FileStatus[0])) {
          paths.add(Locations.of(match.getPath().toUri()));
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return List.copyOf(paths);
  }

  private static org.apache.hadoop.fs.FileSystem fileSystemOf(Path path) throws IOException {
    return path.getFileSystem(SparkSession.active().sessionState().newHadoopConf());
  }
}
