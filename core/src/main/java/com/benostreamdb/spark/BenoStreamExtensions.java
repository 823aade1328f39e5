package com.benostreamdb.spark;

import com.benostreamdb.spark.answer.DriverAnswerExec;
import com.benostreamdb.spark.changes.ChangeFeedRule;
import com.benostreamdb.spark.config.Redaction;
import com.benostreamdb.spark.functions.SystemFunctions;
import com.benostreamdb.spark.optimizer.UseIndexes;
import com.benostreamdb.spark.retrieval.SearchExec;
import com.benostreamdb.spark.shim.SessionParsers;
import com.benostreamdb.spark.shim.Shims;
import com.benostreamdb.spark.table.RequireRowLineage;
import com.benostreamdb.spark.tablefunctions.TableFunctions;
import java.util.Set;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.SparkSessionExtensionsProvider;
import scala.runtime.BoxedUnit;

/**
 * Unqualified function names, table functions, indexes wherever Spark would not offer them the
 * query, and CALL on Spark 3.5. {@link ExtensionProvider} applies it, and {@code
 * spark.sql.extensions} may name it too.
 */
public final class BenoStreamExtensions implements SparkSessionExtensionsProvider {
  private static final Set<SparkSessionExtensions> WITH_RULE = SessionParsers.weakSet();

  @Override
  public BoxedUnit apply(SparkSessionExtensions extensions) {
    if (SessionParsers.switchOn(extensions)) {
      Redaction.extendApplication();
      Shims.get().extend(extensions);
      SystemFunctions.injectInto(extensions);
      TableFunctions.injectInto(extensions);
      extensions.injectResolutionRule(session -> new ChangeFeedRule());
      StatementRules.injectInto(extensions);
      extensions.injectPostHocResolutionRule(session -> new RequireRowLineage());
      addRule(extensions);
    }
    return BoxedUnit.UNIT;
  }

  /** Adds all that a running session can still take. */
  public static void addTo(SparkSession session) {
    SessionParsers.switchOn(session);
    StatementRules.addTo(session);
    addRule(session);
    SystemFunctions.registerIn(session, /* replaces= */ true);
    TableFunctions.registerIn(session);
  }

  /**
   * Adds what the DataFrame operations need, and leaves the session's own functions as they are.
   */
  public static void complete(SparkSession session) {
    addRule(session);
    SystemFunctions.registerIn(session, /* replaces= */ false);
  }

  public static void addRule(SparkSession session) {
    addRule(Shims.get().extensionsOf(session));
  }

  /** Spark asks for rules and strategies at each query, so a running session takes them too. */
  private static void addRule(SparkSessionExtensions extensions) {
    if (WITH_RULE.add(extensions)) {
      extensions.injectPreCBORule(session -> new UseIndexes());
      extensions.injectPlannerStrategy(session -> new SearchExec.Strategy());
      extensions.injectPlannerStrategy(session -> new DriverAnswerExec.Strategy());
    }
  }
}
