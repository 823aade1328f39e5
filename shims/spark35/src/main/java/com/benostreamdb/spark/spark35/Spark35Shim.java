package com.benostreamdb.spark.spark35;

import com.benostreamdb.spark.shim.SparkShim;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.expressions.ApplyFunctionExpression;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.connector.catalog.CatalogManager;
import org.apache.spark.sql.connector.catalog.CatalogPlugin;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.catalog.functions.ScalarFunction;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import scala.Option;
import scala.collection.JavaConverters;

/** Spark 3.5, which has no CALL of its own. */
public class Spark35Shim implements SparkShim {
  @Override
  public Expression applyFunction(ScalarFunction<?> function, List<Expression> arguments) {
    return new ApplyFunctionExpression(function, JavaConverters.asScalaBuffer(arguments).toList());
  }

  @Override
  public Optional<CatalogPlugin> catalog(SparkSession session, String name) {
    CatalogManager catalogs = session.sessionState().catalogManager();
    return catalogs.isCatalogRegistered(name)
        ? Optional.of(catalogs.catalog(name))
        : Optional.empty();
  }

  @Override
  public void extend(SparkSessionExtensions extensions) {
    extensions.injectParser(
        (session, parser) -> {
          // A session builds its parser after all extensions, and before its analyzer.
          IcebergRuleGuard.install(extensions);
          return new CallParser(session, parser);
        });
    extensions.injectPostHocResolutionRule(session -> new RunCall());
  }

  @Override
  public Dataset<Row> read(SparkSession session, Table table) {
    return Dataset.ofRows(
        session, DataSourceV2Relation.create(table, Option.empty(), Option.empty()));
  }
}
