package com.benostreamdb.spark.kinds.vector;

import com.benostreamdb.spark.api.BatchReader;
import com.benostreamdb.spark.api.Column;
import com.benostreamdb.spark.api.Engine;
import com.benostreamdb.spark.api.JoinQuery;
import com.benostreamdb.spark.api.Metric;
import com.benostreamdb.spark.api.Predicate;
import com.benostreamdb.spark.api.QueryVector;
import com.benostreamdb.spark.api.Ranking;
import com.benostreamdb.spark.api.SearchRequest;
import com.benostreamdb.spark.api.SearchedRows;
import com.benostreamdb.spark.api.Top;
import com.benostreamdb.spark.common.Context;
import com.benostreamdb.spark.common.config.SearchOptions;
import com.benostreamdb.spark.common.config.SessionSettings;
import com.benostreamdb.spark.common.task.NamedJob;
import com.benostreamdb.spark.common.task.SparkTaskMonitor;
import com.benostreamdb.spark.common.types.EngineTypes;
import com.benostreamdb.spark.common.types.TableField;
import com.benostreamdb.spark.index.Index;
import com.benostreamdb.spark.index.IndexQuery;
import com.benostreamdb.spark.read.scan.FileRows;
import com.benostreamdb.spark.read.scan.ScanPartition;
import com.benostreamdb.spark.read.scan.ScanPlan;
import com.benostreamdb.spark.read.scan.TableScan;
import com.benostreamdb.spark.read.scan.TableScanBuilder;
import com.benostreamdb.spark.source.TableSnapshot;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.arrow.vector.Float8Vector;
import org.apache.arrow.vector.IntVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.complex.ListVector;
import org.apache.iceberg.types.Types;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

/** Compares a vector index with an exact search, on queries that are drawn from the table. */
public final class Recall {
  private static final long SEED = 1;

  /** Joins and searches may round a distance differently. */
  private static final double TOLERANCE = 1e-6;

  private static final Column QUERIES =
      EngineTypes.column(
          Types.NestedField.optional(
              1, "query", Types.ListType.ofOptional(2, Types.DoubleType.get())));

  private Recall() {}

  /**
   * The mean share of each query's k nearest other rows that the index finds. Empty if the table
   * has too few vectors.
   */
  public static OptionalDouble of(
      Context context, TableSnapshot table, Index index, int k, int queryCount) {
    TableField column = index.columns(table.schema()).stream().findFirst().orElse(null);
    Metric metric =
        Arrays.stream(Metric.values())
            .filter(
                candidate ->
                    column != null
                        && index.serves(
                            new IndexQuery.Nearest(column.id(), Optional.of(candidate)),
                            table.schema()))
            .findFirst()
            .orElse(null);
    if (column == null || metric == null) {
      throw new IllegalArgumentException(
          "The index "
              + index.name()
              + " is no vector index, so it has no recall to measure. Name one that is");
    }
    List<QueryVector> queries = sample(context, table, column, queryCount);
    if (queries.isEmpty()) {
      return OptionalDouble.empty();
    }
    ScanPlan rows =
        ((TableScan)
                new TableScanBuilder(
                        context,
                        table,
                        CaseInsensitiveStringMap.empty(),
                        /* takesRuntimeFilters= */ false,
                        read -> {})
                    .build())
            .plan();
    List<ScanPartition> indexed = rows.tasks(Optional.of(index), Optional.empty());
    if (ScanPartition.coveredShare(indexed) == 0
        || !index.missingSegments(table.storage()).isEmpty()) {
      throw new IllegalStateException(
          "The index "
              + index.name()
              + " covers no row or has lost segments, so searches scan and miss nothing. Call"
              + " build_index first");
    }
    // A query's own row takes one place.
    JoinQuery nearest =
        new JoinQuery(
            QUERIES,
            column.ref(),
            metric,
            k + 1,
            SearchOptions.effort(CaseInsensitiveStringMap.empty()).holdingOut(),
            null,
            JoinQuery.Unusable.LEFT_OUT,
            null);
    List<double[]> exact =
        distances(context, rows.tasks(Optional.empty(), Optional.empty()), nearest, queries);
    List<double[]> found =
        SessionSettings.SEARCH_EXACT.current()
            ? exact
            : distances(context, indexed, nearest, queries);
    return IntStream.range(0, queries.size())
        .filter(query -> exact.get(query).length > 1)
        .mapToDouble(query -> recallOf(exact.get(query), found.get(query)))
        .average();
  }

  /** Goes by distances, so that a tie is no miss. */
  private static double recallOf(double[] exact, double[] found) {
    int wanted = exact.length - 1;
    long hits =
        Arrays.stream(found)
            .skip(found.length > 0 && isWithin(found[0], exact[0]) ? 1 : 0)
            .limit(wanted)
            .filter(distance -> isWithin(distance, exact[wanted]))
            .count();
    return (double) hits / wanted;
  }

  private static boolean isWithin(double distance, double bound) {
    return distance <= bound || distance <= bound + TOLERANCE * Math.abs(bound) + Math.ulp(1.0);
  }

  private static List<QueryVector> sample(
      Context context, TableSnapshot table, TableField column, int count) {
    var vector = functions.col(column.sqlName());
    return new FileRows(table, table.files(), Predicate.Constant.TRUE)
            .toDataFrame(context)
            .where(vector.isNotNull())
            .select(vector.cast(DataTypes.createArrayType(DataTypes.DoubleType)))
            .orderBy(functions.rand(SEED))
            .takeAsList(count)
            .stream()
            .map(row -> row.<Double>getList(0))
            .filter(
                elements ->
                    elements.stream()
                        .allMatch(element -> element != null && Double.isFinite(element)))
            .map(
                elements ->
                    new QueryVector(elements.stream().mapToDouble(Double::doubleValue).toArray()))
            .toList();
  }

  /** For each query, the best in ascending order. */
  private static List<double[]> distances(
      Context context, List<ScanPartition> parts, JoinQuery nearest, List<QueryVector> queries) {
    List<List<List<Double>>> ofParts =
        NamedJob.run(
            context,
            "Measure recall",
            parts.stream().map(part -> new Search(part, nearest, queries)).toList());
    return IntStream.range(0, queries.size())
        .mapToObj(
            query ->
                ofParts.stream()
                    .flatMap(part -> part.get(query).stream())
                    .mapToDouble(Double::doubleValue)
                    .filter(distance -> !Double.isNaN(distance))
                    .sorted()
                    .limit(nearest.k())
                    .toArray())
        .toList();
  }

  /** Segments are searched as a query would. Other rows are scanned once for all queries. */
  private record Search(ScanPartition part, JoinQuery nearest, List<QueryVector> queries)
      implements NamedJob.Task<List<List<Double>>> {
    @Override
    public List<List<Double>> run(Engine engine) {
      SearchedRows rows = part.searchOf(List.of(), null);
      return part.segments().isEmpty()
          ? join(engine, rows)
          : queries.stream().map(query -> search(engine, rows, query)).toList();
    }

    private List<Double> search(Engine engine, SearchedRows rows, QueryVector query) {
      Ranking ranking =
          new Ranking.Dense(
              nearest.field(),
              nearest.metric(),
              query,
              nearest.effort(),
              /* withIrregular= */ false);
      Top top =
          new Top(nearest.k(), /* keepTies= */ false, /* sorted= */ false, /* scored= */ true);
      List<Double> distances = new ArrayList<>();
      try (BatchReader best =
          engine.search(new SearchRequest(rows, ranking, top), SparkTaskMonitor.silent())) {
        Float8Vector scores = (Float8Vector) best.vectors().get(0);
        while (best.next()) {
          IntStream.range(0, best.rowCount())
              .filter(row -> !scores.isNull(row))
              .forEach(row -> distances.add(-scores.get(row)));
        }
      }
      return distances;
    }

    private List<List<Double>> join(Engine engine, SearchedRows rows) {
      List<List<Double>> distances =
          Stream.<List<Double>>generate(ArrayList::new).limit(queries.size()).toList();
      try (VectorSchemaRoot batch = engine.newBatch(List.of(nearest.queries()))) {
        batch.allocateNew();
        ListVector lists = (ListVector) batch.getVector(0);
        for (int query = 0; query < queries.size(); query++) {
          double[] elements = queries.get(query).toArray();
          int first = lists.startNewValue(query);
          for (int at = 0; at < elements.length; at++) {
            ((Float8Vector) lists.getDataVector()).setSafe(first + at, elements[at]);
          }
          lists.endValue(query, elements.length);
        }
        batch.setRowCount(queries.size());
        try (BatchReader pairs =
            engine.join(rows, nearest, /* groups= */ null, batch, SparkTaskMonitor.silent())) {
          while (pairs.next()) {
            for (int row = 0; row < pairs.rowCount(); row++) {
              distances
                  .get(((IntVector) pairs.vectors().get(0)).get(row))
                  .add(((Float8Vector) pairs.vectors().get(1)).get(row));
            }
          }
        }
      }
      return distances;
    }
  }
}
