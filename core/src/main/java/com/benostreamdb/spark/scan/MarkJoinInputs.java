package com.benostreamdb.spark.scan;

import java.util.HashMap;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.analysis.NamedRelation;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.connector.catalog.SupportsRead;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

/**
 * Tells our scans that they feed a join. Spark derives a runtime filter only from a side that still
 * shows a Filter, so such a scan leaves one to Spark as well.
 */
public final class MarkJoinInputs extends Rule<LogicalPlan> {
  static final String OPTION = "__feeds_join";

  /** A table whose scans understand the mark. */
  public interface Markable extends SupportsRead {}

  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    return plan.containsPattern(org.apache.spark.sql.catalyst.trees.TreePattern.JOIN())
        ? plan.mapChildren(child -> plan instanceof Join ? markInput(child) : apply(child))
        : plan;
  }

  private LogicalPlan markInput(LogicalPlan plan) {
    if (plan instanceof Filter || plan instanceof Project) {
      return plan.mapChildren(this::markInput);
    }
    // A relation's constructor differs between Spark versions, so it is copied by its parts.
    return isOurs(plan)
        ? plan.makeCopy(
            partsOf(plan)
                .map(
                    part ->
                        part instanceof CaseInsensitiveStringMap options ? marked(options) : part)
                .toArray())
        : apply(plan);
  }

  public static boolean isOurs(LogicalPlan plan) {
    return plan instanceof NamedRelation && partsOf(plan).anyMatch(Markable.class::isInstance);
  }

  private static Stream<Object> partsOf(LogicalPlan plan) {
    return IntStream.range(0, plan.productArity()).mapToObj(plan::productElement);
  }

  private static CaseInsensitiveStringMap marked(CaseInsensitiveStringMap options) {
    Map<String, String> marked = new HashMap<>(options.asCaseSensitiveMap());
    marked.put(OPTION, "true");
    return new CaseInsensitiveStringMap(marked);
  }
}
