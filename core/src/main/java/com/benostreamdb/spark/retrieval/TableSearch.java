package com.benostreamdb.spark.retrieval;

import static java.util.stream.Collectors.joining;

import com.benostreamdb.spark.api.Column;
import com.benostreamdb.spark.api.Ranking;
import com.benostreamdb.spark.api.SearchRequest;
import com.benostreamdb.spark.api.TextStatistics;
import com.benostreamdb.spark.api.Top;
import com.benostreamdb.spark.index.Index;
import com.benostreamdb.spark.jni.NativeEngine;
import com.benostreamdb.spark.plan.Nodes;
import com.benostreamdb.spark.plan.Plans;
import com.benostreamdb.spark.scan.ScanPartition;
import com.benostreamdb.spark.scan.TableScan;
import com.benostreamdb.spark.search.Constant;
import com.benostreamdb.spark.search.Target;
import com.benostreamdb.spark.task.NamedJob;
import com.benostreamdb.spark.task.SparkTaskMonitor;
import com.benostreamdb.spark.task.TaskRdd;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.jspecify.annotations.Nullable;

/**
 * Each task's best rows of a table, by one ranking or by several. The arguments are the residual
 * filter and then the query's values, which are known only now if a subquery gives them.
 */
public record TableSearch(TableRead read, List<Leg> legs) implements Operation.Step {
  /**
   * @param counting tasks that first gather a text search's statistics, unless one task has all
   *     rows
   */
  public record Leg(
      Target target, Top top, List<ScanPartition> tasks, List<ScanPartition> counting) {
    public static Leg of(TableScan scan, Target target, Top top) {
      Optional<Index> index = target.choice().index();
      List<ScanPartition> counting =
          target instanceof Target.Text ? scan.unprunedTasks(index) : List.of();
      List<ScanPartition> tasks = counting.size() == 1 ? counting : scan.tasks(index);
      return new Leg(
          target,
          tasks.size() == 1 && top.scored() ? top.sortedIfSmall() : top,
          tasks,
          counting.size() == 1 ? List.of() : counting);
    }
  }

  @Override
  public String name() {
    return "BenoStreamSearch";
  }

  @Override
  public String describe() {
    return legs.stream().map(leg -> leg.target().describe(leg.top().k())).collect(joining(", "))
        + read.filterLabel();
  }

  @Override
  public long expectedRows() {
    return legs.stream().mapToLong(leg -> (long) leg.top().k() * leg.tasks().size()).sum();
  }

  @Override
  public RDD<InternalRow> run(SearchExec node) {
    List<Constant> values =
        node.arguments().stream()
            .skip(1)
            .map(value -> new Constant(value.eval(null), value.dataType()))
            .toList();
    ResidualFilter filter = read.residual(node.arguments().get(0));
    List<Expression> output = Plans.byPosition(node.columns());
    List<Task> tasks = new ArrayList<>();
    for (int number = 0; number < legs.size(); number++) {
      Leg leg = legs.get(number);
      Ranking ranking =
          leg.target()
              .ranking(values)
              .map(asked -> asked instanceof Ranking.Text text ? withStatistics(text, leg) : asked)
              .orElse(null);
      List<Column> columns =
          leg.top().scored() ? read.withIdentity(read.columns()) : read.columns();
      List<Expression> ofLeg = new ArrayList<>(output);
      if (leg.top().scored()) {
        ofLeg.set(output.size() - 1, Nodes.integer(number));
      }
      leg.tasks()
          .forEach(rows -> tasks.add(new Task(rows, ranking, leg.top(), columns, filter, ofLeg)));
    }
    SearchCounters counters = node.counters();
    return TaskRdd.<Task, InternalRow>of(node.sparkContext(), tasks, task -> task.run(counters))
        .rdd();
  }

  private static Ranking withStatistics(Ranking.Text text, Leg leg) {
    if (leg.counting().isEmpty() || leg.tasks().isEmpty()) {
      return text;
    }
    List<TextStatistics> parts =
        NamedJob.run(
            "Count the terms of a text search",
            leg.counting().stream()
                .<NamedJob.Task<TextStatistics>>map(
                    rows ->
                        () ->
                            NativeEngine.get()
                                .countTerms(
                                    rows.searchOf(List.of(), null),
                                    text.field(),
                                    text.query(),
                                    SparkTaskMonitor.silent()))
                .toList());
    return new Ranking.Text(
        text.field(), text.query(), parts.stream().reduce(TextStatistics::plus).orElseThrow());
  }

  /** Without a ranking it gives all rows, and the filter and the sort above it decide. */
  private record Task(
      ScanPartition rows,
      @Nullable Ranking ranking,
      Top top,
      List<Column> columns,
      ResidualFilter filter,
      List<Expression> output)
      implements TaskRdd.Input {
    Iterator<InternalRow> run(SearchCounters counters) {
      Iterator<InternalRow> found;
      if (ranking == null) {
        found =
            counters.rowsOf(
                NativeEngine.get().scan(rows.scanOf(columns, null), SparkTaskMonitor.silent()),
                columns);
      } else {
        SearchRequest request =
            new SearchRequest(
                rows.searchOf(columns, filter.inBest(rows, ranking, top, counters)), ranking, top);
        found =
            counters.rowsOf(
                NativeEngine.get().search(request, SparkTaskMonitor.silent()), request.output());
      }
      return Batches.unsafe(found, output);
    }

    @Override
    public List<String> executors() {
      return rows.executors();
    }
  }
}
