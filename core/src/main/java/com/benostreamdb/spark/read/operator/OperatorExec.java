package com.benostreamdb.spark.read.operator;

import static java.util.Objects.requireNonNull;

import com.benostreamdb.spark.common.Context;
import com.benostreamdb.spark.common.plan.Nodes;
import com.benostreamdb.spark.common.plan.Plans;
import com.benostreamdb.spark.common.plan.PortableExec;
import com.benostreamdb.spark.gpu.DeviceWork;
import com.benostreamdb.spark.gpu.GpuSettings;
import com.benostreamdb.spark.read.scan.ScanCounters;
import java.io.Serializable;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.SortOrder;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.physical.Partitioning;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.SparkStrategy;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.apache.spark.sql.execution.metric.SQLMetrics;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;
import scala.collection.immutable.HashMap$;
import scala.collection.immutable.Seq;

/** Runs a step. */
public final class OperatorExec extends PortableExec {
  private static final long serialVersionUID = 1;

  private final List<SparkPlan> inputs;
  private final List<Expression> expressions;
  private final List<Attribute> columns;
  private final StepOnDriver step;
  private final SearchCounters counters;
  private final Map<String, SQLMetric> deviceCounters;

  /** Some of Spark's operators send their children to the tasks, which need only the columns. */
  public static final class StepOnDriver implements Serializable {
    private static final long serialVersionUID = 1;
    private final transient Template template;
    private final transient Context context = Context.active();
    private final String name;
    private final boolean usesDevices;
    private final boolean standsForScan;
    private final String description;
    private final Operator.@Nullable Layout layout;
    private final Map<String, Long> fileFigures = new HashMap<>();

    StepOnDriver(Operator.Step step, Template template) {
      this.template = template;
      this.name = step.name();
      this.usesDevices = step.usesDevices();
      this.standsForScan = step instanceof Operator.ColumnarStep;
      this.description = step.describe();
      this.layout = step.layout().orElse(null);
      step.scanned().stream()
          .flatMap(plan -> Stream.of(ScanCounters.ofDriver(plan)))
          .forEach(figure -> fileFigures.put(figure.name(), figure.value()));
    }

    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof StepOnDriver that && Objects.equals(template, that.template);
    }

    @Override
    public int hashCode() {
      return name.hashCode();
    }
  }

  /** Plans the steps, for a session's planner. */
  public static final class Strategy extends SparkStrategy {
    @Override
    public Seq<SparkPlan> apply(LogicalPlan plan) {
      return Nodes.seq(
          OperatorNode.find(plan, Operator.Step.class)
              .map(step -> ((OperatorNode) plan).toPhysical(step, this::planLater))
              .stream()
              .toList());
    }
  }

  /** Spark copies a node through this. */
  public OperatorExec(
      scala.collection.Seq<SparkPlan> inputs,
      scala.collection.Seq<Expression> expressions,
      scala.collection.Seq<Attribute> columns,
      StepOnDriver step) {
    this.inputs = Plans.toList(inputs.iterator());
    this.expressions = Plans.toList(expressions.iterator());
    this.columns = Plans.toList(columns.iterator());
    this.step = step;
    this.counters = SearchCounters.create(sparkContext(), step.fileFigures);
    this.deviceCounters =
        step.usesDevices
            ? DeviceWork.createCounters(name -> SQLMetrics.createMetric(sparkContext(), name))
            : Map.of();
  }

  public Context context() {
    return step.context;
  }

  private Operator.Step operator() {
    return (Operator.Step)
        requireNonNull(step.template.fill(inputs.iterator(), expressions.iterator()));
  }

  public List<Attribute> columns() {
    return columns;
  }

  public SearchCounters counters() {
    return counters;
  }

  public DeviceWork deviceWork(GpuSettings settings) {
    return new DeviceWork(settings, deviceCounters);
  }

  @Override
  public RDD<InternalRow> doExecute() {
    return context().whileActive(() -> operator().run(this));
  }

  @Override
  public boolean supportsColumnar() {
    return step.standsForScan && inputs.get(0).supportsColumnar();
  }

  @Override
  public RDD<ColumnarBatch> doExecuteColumnar() {
    return context().whileActive(() -> ((Operator.ColumnarStep) operator()).runColumnar(this));
  }

  @Override
  public scala.collection.immutable.Map<String, SQLMetric> metrics() {
    Map<String, SQLMetric> all = new HashMap<>(step.standsForScan ? Map.of() : counters.byName());
    all.putAll(deviceCounters);
    // The one way to fill such a map that links on both Scala versions.
    scala.collection.immutable.HashMap<String, SQLMetric> metrics = HashMap$.MODULE$.empty();
    for (Map.Entry<String, SQLMetric> metric : all.entrySet()) {
      metrics = metrics.updated(metric.getKey(), metric.getValue());
    }
    return metrics;
  }

  @Override
  public Partitioning outputPartitioning() {
    return step.layout == null
        ? super.outputPartitioning()
        : Nodes.hashPartitioning(
            step.layout.keys().stream().map(columns::get).toList(), step.layout.partitions());
  }

  @Override
  public Seq<SortOrder> outputOrdering() {
    return Nodes.seq(
        step.layout == null || !step.layout.sorted()
            ? List.of()
            : step.layout.keys().stream()
                .map(
                    at ->
                        Nodes.order(columns.get(at), /* ascending= */ true, /* nullsFirst= */ true))
                .toList());
  }

  @Override
  public Seq<Attribute> output() {
    return Nodes.seq(columns);
  }

  @Override
  public AttributeSet producedAttributes() {
    return Plans.referencesOf(
        columns.stream().filter(column -> !inputSet().contains(column)).toList());
  }

  @Override
  protected List<SparkPlan> inputs() {
    return inputs;
  }

  @Override
  protected SparkPlan withInputs(List<SparkPlan> others) {
    return new OperatorExec(Nodes.seq(others), Nodes.seq(expressions), output(), step);
  }

  @Override
  public String nodeName() {
    return step.name;
  }

  @Override
  public String argString(int maxFields) {
    return columns + " " + step.description;
  }

  @Override
  protected List<Object> parts() {
    return List.of(children(), Nodes.seq(expressions), output(), step);
  }
}
