package com.benostreamdb.spark.optimizer;

import static java.util.Objects.requireNonNull;

import com.benostreamdb.spark.api.FieldRef;
import com.benostreamdb.spark.api.JoinQuery;
import com.benostreamdb.spark.gpu.GpuSettings;
import com.benostreamdb.spark.plan.Nodes;
import com.benostreamdb.spark.plan.Plans;
import com.benostreamdb.spark.plan.Selection;
import com.benostreamdb.spark.retrieval.BlockJoin;
import com.benostreamdb.spark.retrieval.JoinPairs;
import com.benostreamdb.spark.retrieval.NearestJoin;
import com.benostreamdb.spark.retrieval.SearchNode;
import com.benostreamdb.spark.retrieval.TableJoin;
import com.benostreamdb.spark.scan.ScanPartition;
import com.benostreamdb.spark.search.Target;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.EqualTo;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GreaterThan;
import org.apache.spark.sql.catalyst.expressions.If;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.catalyst.expressions.LessThanOrEqual;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.MonotonicallyIncreasingID;
import org.apache.spark.sql.catalyst.expressions.Not;
import org.apache.spark.sql.catalyst.expressions.Or;
import org.apache.spark.sql.catalyst.expressions.SortOrder;
import org.apache.spark.sql.catalyst.optimizer.PushDownPredicates$;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;

/**
 * Plans a nearest-neighbour join. A step finds each query's neighbours in each part of the other
 * side, and a window keeps the best of them wherever that is not yet the answer.
 */
record NearestJoins(SearchNode node, NearestJoin join, LogicalPlan query) {
  /** Spark moves no filter through an operator that it does not know. */
  static LogicalPlan filterQueriesFirst(Filter filter, SearchNode node) {
    LogicalPlan queries = node.inputs().get(0);
    Map<Boolean, List<Expression>> byMoving =
        Plans.conjunctsOf(filter.condition()).stream()
            .collect(
                Collectors.partitioningBy(
                    condition ->
                        condition.references().subsetOf(queries.outputSet())
                            && Selection.canEvaluate(condition)));
    LogicalPlan fewer =
        PushDownPredicates$.MODULE$.apply(
            Nodes.filter(requireNonNull(byMoving.get(true)), queries));
    return Nodes.filter(
        requireNonNull(byMoving.get(false)),
        SearchNode.of(
            node.operation(),
            List.of(fewer, node.inputs().get(1)),
            node.arguments(),
            node.columns()));
  }

  LogicalPlan plan(AttributeSet needed) {
    AttributeSet read =
        needed.$plus$plus(Plans.referencesOf(node.arguments().subList(2, node.arguments().size())));
    List<Attribute> neighbor =
        Plans.outputOf(node.inputs().get(1)).stream().filter(read::contains).toList();
    Selection selection = Selection.of(node.inputs().get(1));
    Expression vector = selection.inline(node.arguments().get(1));
    Optional<TableInput> input = TableInput.of(selection, List.of(vector), neighbor, query);
    Optional<Target.Dense> target =
        input.flatMap(
            table ->
                table
                    .field(vector)
                    .map(
                        column ->
                            Target.Dense.of(
                                column,
                                join.metric(),
                                /* withIrregular= */ false,
                                table.indexes(),
                                table.options(join.readOptions()))));
    GpuSettings gpu =
        GpuSettings.current(input.map(table -> table.table().properties()).orElse(Map.of()));
    String obstacle =
        input.isEmpty()
            ? TableInput.NOT_A_TABLE
            : target.map(found -> found.choice().whyNone()).orElse("the vectors are computed");
    if (target.isPresent() && input.orElseThrow().isWorthReading(List.of(target.get()))) {
      TableInput.Pushed pushed = input.get().push(neighbor, /* keepsFilter= */ false);
      List<ScanPartition> parts = pushed.read().scan().tasks(target.get().choice().index());
      if (!parts.isEmpty()) {
        return withTable(read, pushed, neighbor, target.get(), parts, gpu);
      }
      obstacle = "there are no rows to search";
    }
    return withRows(read, neighbor, obstacle, gpu);
  }

  private LogicalPlan withTable(
      AttributeSet read,
      TableInput.Pushed pushed,
      List<Attribute> neighbor,
      Target.Dense target,
      List<ScanPartition> parts,
      GpuSettings gpu) {
    Queries queries =
        queries(
            read,
            parts.size() > 1 || join.isOuter() || join.reranking().isPresent() || excludesSelf());
    TableJoin step =
        new TableJoin(
            pairs(queries, target.column().ref(), target.ef(), gpu), pushed.read(), target, parts);
    LogicalPlan pairs =
        SearchNode.of(
            step,
            List.of(queries.plan()),
            List.of(queries.vector(), pushed.bound()),
            columns(queries, pushed.columns()));
    List<Expression> output = new ArrayList<>(queries.columns());
    pushed
        .output()
        .forEach(value -> output.add(value instanceof Attribute ? value : whereMatched(value)));
    output.add(distance());
    return best(Nodes.projectAs(output, columns(queries, neighbor), pairs), queries);
  }

  private LogicalPlan withRows(
      AttributeSet read, List<Attribute> neighbor, String whyNoIndex, GpuSettings gpu) {
    Queries queries = queries(read, /* isNumbered= */ true);
    Alias vector = Nodes.alias(JoinPairs.portable(node.arguments().get(1)), "vector");
    String name =
        Selection.pathOf(Selection.of(node.inputs().get(1)).inline(node.arguments().get(1)))
            .map(names -> String.join(".", names))
            .orElse("the other side");
    BlockJoin step =
        new BlockJoin(
            pairs(queries, new FieldRef(List.of(), JoinPairs.columnOf(name, vector)), 1, gpu),
            whyNoIndex);
    return best(
        SearchNode.of(
            step,
            List.of(queries.plan(), Nodes.extend(node.inputs().get(1), List.of(vector))),
            List.of(queries.vector(), vector.toAttribute()),
            columns(queries, neighbor)),
        queries);
  }

  private record Queries(
      LogicalPlan plan, List<Attribute> columns, Attribute vector, Optional<Attribute> number) {}

  private Queries queries(AttributeSet read, boolean isNumbered) {
    LogicalPlan rows = node.inputs().get(0);
    Alias vector = Nodes.alias(JoinPairs.portable(node.arguments().get(0)), "query_vector");
    Optional<Alias> number =
        isNumbered
            ? Optional.of(Nodes.alias(new MonotonicallyIncreasingID(), "query_number"))
            : Optional.empty();
    List<Attribute> columns =
        Stream.concat(
                Plans.outputOf(rows).stream().filter(read::contains),
                number.map(Alias::toAttribute).stream())
            .toList();
    return new Queries(
        Nodes.extend(rows, Stream.concat(Stream.of(vector), number.stream()).toList()),
        columns,
        vector.toAttribute(),
        number.map(Alias::toAttribute));
  }

  private JoinPairs pairs(Queries queries, FieldRef field, int ef, GpuSettings gpu) {
    int k =
        join.reranking().map(NearestJoin.Reranking::candidates).orElse(join.k())
            + (excludesSelf() ? 1 : 0);
    return new JoinPairs(
        new JoinQuery(
            JoinPairs.columnOf("query", queries.vector()),
            field,
            join.metric(),
            k,
            ef,
            join.maxDistance().orElse(null),
            join.unusable(),
            /* gpu= */ null),
        join.isOuter(),
        queries.columns().size(),
        gpu);
  }

  private List<Attribute> columns(Queries queries, List<Attribute> neighbor) {
    return Stream.of(
            queries.columns().stream(),
            neighbor.stream()
                .map(column -> column.withNullability(column.nullable() || join.isOuter())),
            Stream.of(distance()))
        .flatMap(part -> part)
        .toList();
  }

  /**
   * An outer join's row of nulls ranks after all that have a value, and is kept if it is the first.
   */
  private LogicalPlan best(LogicalPlan pairs, Queries queries) {
    if (queries.number().isEmpty()) {
      return pairs;
    }
    Attribute number = queries.number().get();
    Alias isSelf = Nodes.alias(node.arguments().get(2), "is_self");
    Alias value =
        Nodes.alias(
            join.reranking().isPresent() ? whereMatched(node.arguments().get(3)) : distance(),
            "rank_value");
    LogicalPlan candidates = Nodes.extend(pairs, List.of(isSelf, value));
    if (excludesSelf()) {
      // Only one, since a row's exact copies are its neighbours.
      candidates =
          Nodes.byRank(
              number,
              List.of(
                  Nodes.order(
                      isSelf.toAttribute(), /* ascending= */ false, /* nullsFirst= */ false),
                  Nodes.order(distance(), /* ascending= */ true, /* nullsFirst= */ false)),
              rank ->
                  new Or(new Not(isSelf.toAttribute()), new GreaterThan(rank, Nodes.integer(1))),
              candidates);
    }
    List<SortOrder> order =
        List.of(
            Nodes.order(
                value.toAttribute(),
                join.reranking().map(NearestJoin.Reranking::ascending).orElse(true),
                /* nullsFirst= */ false),
            Nodes.order(distance(), /* ascending= */ true, /* nullsFirst= */ true));
    Expression hasValue = new IsNotNull(value.toAttribute());
    LogicalPlan best =
        Nodes.byRank(
            number,
            order,
            rank ->
                new And(
                    new LessThanOrEqual(rank, Nodes.integer(join.k())),
                    join.isOuter()
                        ? new Or(hasValue, new EqualTo(rank, Nodes.integer(1)))
                        : hasValue),
            candidates);
    return Nodes.project(
        Plans.outputOf(pairs).stream().filter(column -> !column.equals(number)).toList(), best);
  }

  private Expression whereMatched(Expression value) {
    return join.isOuter()
        ? new If(new IsNotNull(distance()), value, new Literal(null, value.dataType()))
        : value;
  }

  private boolean excludesSelf() {
    return !node.arguments().get(2).equals(Literal.FalseLiteral());
  }

  private Attribute distance() {
    return node.columns().get(0);
  }
}
