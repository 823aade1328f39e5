import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.FloatBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.apache.spark.sql.Row;

/** One of the data sets that {@code vector_sets.py} writes, with brute force as its truth. */
final class VectorSet {
  static final int K = 10;

  final String name;
  final String usualMetric;
  final int dimension;
  final float[][] base;
  final float[][] queries;
  private final Path folder;
  private final Map<String, double[]> bounds = new HashMap<>();

  private VectorSet(Path data, String name, int dimension, String usualMetric) throws IOException {
    this.name = name;
    this.usualMetric = usualMetric;
    this.dimension = dimension;
    this.folder = data.resolve(name);
    this.base = read(folder.resolve("base.f32"), dimension);
    this.queries = read(folder.resolve("queries.f32"), dimension);
  }

  static List<VectorSet> in(Path data) throws IOException {
    return List.of(
        new VectorSet(data, "fashion-mnist", 784, "l2"),
        new VectorSet(data, "wordnet-minilm", 384, "cosine"));
  }

  static VectorSet million(Path data) throws IOException {
    return new VectorSet(data, "fashion-sift", 128, "l2");
  }

  String literal(int query) {
    return IntStream.range(0, dimension)
        .mapToObj(i -> queries[query][i] + "F")
        .collect(joining(", ", "array(", ")"));
  }

  /** The file of {@code base} or {@code queries}, with the columns id and embedding. */
  Path parquet(String part) {
    return folder.resolve(part + ".parquet");
  }

  /** The tenth distance from a query among the rows that pass. */
  private double tenth(String metric, int query, IntPredicate passes) {
    return IntStream.range(0, base.length)
        .parallel()
        .filter(passes)
        .mapToDouble(id -> distance(metric, id, query))
        .sorted()
        .toArray()[K - 1];
  }

  /** Over the first queries, of a search among the ids that pass. Its rows start with an id. */
  double recall(int queryCount, IntPredicate passes, IntFunction<List<Row>> search) {
    long found = 0;
    for (int query = 0; query < queryCount; query++) {
      found += hits(query, passes, search.apply(query));
    }
    return (double) found / (K * queryCount);
  }

  private long hits(int query, IntPredicate passes, List<Row> rows) {
    double tenth = tenth(usualMetric, query, passes);
    return rows.stream()
        .mapToInt(row -> (int) row.getLong(0))
        .distinct()
        .filter(passes.and(id -> distance(usualMetric, id, query) <= tenth))
        .count();
  }

  /**
   * Over the first queries, of rows that start with a query's id and its neighbour's. Equal vectors
   * tie, so a row counts if it is as near as the true tenth.
   */
  double recall(String metric, int queryCount, List<Row> pairs) {
    double[] tenths =
        bounds.computeIfAbsent(
            metric + queryCount,
            absent ->
                IntStream.range(0, queryCount)
                    .mapToDouble(query -> tenth(metric, query, id -> true))
                    .toArray());
    long found =
        pairs.stream()
            .map(pair -> List.of((int) pair.getLong(0), (int) pair.getLong(1)))
            .distinct()
            .filter(
                pair ->
                    pair.get(0) < queryCount
                        && distance(metric, pair.get(1), pair.get(0)) <= tenths[pair.get(0)])
            .count();
    return (double) found / (K * queryCount);
  }

  /** Orders as the metric does. */
  double distance(String metric, int id, int query) {
    float[] a = base[id];
    float[] b = queries[query];
    double squared = 0;
    double dot = 0;
    double norm = 0;
    for (int i = 0; i < a.length; i++) {
      double x = a[i];
      squared += (x - b[i]) * (x - b[i]);
      dot += x * b[i];
      norm += x * x;
    }
    return switch (metric) {
      case "l2" -> squared;
      case "dot" -> -dot;
      default -> -dot / Math.sqrt(norm);
    };
  }

  private static float[][] read(Path file, int dimension) throws IOException {
    FloatBuffer floats =
        ByteBuffer.wrap(Files.readAllBytes(file)).order(ByteOrder.LITTLE_ENDIAN).asFloatBuffer();
    float[][] vectors = new float[floats.remaining() / dimension][dimension];
    Arrays.stream(vectors).forEach(floats::get);
    return vectors;
  }
}
