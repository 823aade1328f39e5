package com.benostreamdb.spark.sql.rules;

import com.benostreamdb.spark.catalog.table.BenoStreamTable;
import com.benostreamdb.spark.common.plan.Plans;
import com.benostreamdb.spark.common.types.CharTypes;
import com.benostreamdb.spark.common.types.ColumnNames;
import com.benostreamdb.spark.index.StoredIndexes;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.apache.iceberg.Schema;
import org.apache.spark.sql.catalyst.analysis.ResolvedTable;
import org.apache.spark.sql.catalyst.plans.logical.DescribeRelation;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.connector.catalog.MetadataColumn;
import org.apache.spark.sql.connector.catalog.SupportsMetadataColumns;
import org.apache.spark.sql.connector.catalog.TableCapability;
import org.apache.spark.sql.connector.expressions.Transform;
import org.apache.spark.sql.types.StructType;

/**
 * Shows DESCRIBE TABLE the declared types, since it alone does not read their annotations, and the
 * indexes among the properties.
 */
public final class DescribeTables extends Rule<LogicalPlan> {
  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    if (plan instanceof DescribeRelation describe
        && describe.relation() instanceof ResolvedTable resolved
        && resolved.table() instanceof BenoStreamTable table) {
      StructType declared = CharTypes.declared(table.schema());
      Map<String, String> properties = new TreeMap<>(table.properties());
      if (describe.isExtended()) {
        Schema schema = table.source().schema();
        StoredIndexes.of(table.source())
            .activeIfReadable()
            .forEach(
                index ->
                    properties.put(
                        "indexes." + index.name(),
                        index.algorithm()
                            + " ("
                            + ColumnNames.toList(index.columns(schema))
                            + ")"));
      }
      if (!declared.equals(table.schema()) || !properties.equals(table.properties())) {
        Described described = new Described(table, declared, properties);
        return plan.mapChildren(
            child -> Plans.copy(child, part -> part instanceof BenoStreamTable ? described : part));
      }
    }
    return plan;
  }

  private record Described(BenoStreamTable table, StructType schema, Map<String, String> properties)
      implements SupportsMetadataColumns {
    @Override
    public String name() {
      return table.name();
    }

    @Override
    public Transform[] partitioning() {
      return table.partitioning();
    }

    @Override
    public MetadataColumn[] metadataColumns() {
      return table.metadataColumns();
    }

    @Override
    public Set<TableCapability> capabilities() {
      return Set.of();
    }
  }
}
