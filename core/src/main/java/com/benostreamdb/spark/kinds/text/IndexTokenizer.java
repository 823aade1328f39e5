package com.benostreamdb.spark.kinds.text;

import com.benostreamdb.spark.api.Tokenizer;
import com.benostreamdb.spark.common.Context;
import com.benostreamdb.spark.common.plan.CharPadding;
import com.benostreamdb.spark.common.plan.Plans;
import com.benostreamdb.spark.common.plan.Selection;
import com.benostreamdb.spark.common.types.TableField;
import com.benostreamdb.spark.index.Index;
import com.benostreamdb.spark.index.IndexQuery;
import com.benostreamdb.spark.index.StoredIndexes;
import com.benostreamdb.spark.read.foreign.IndexedSource;
import com.benostreamdb.spark.read.scan.OurRelations;
import com.benostreamdb.spark.source.TableSnapshot;
import com.benostreamdb.spark.source.foreign.ForeignSource;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.plans.logical.LeafNode;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;

/**
 * Finds the tokenizer of a column's index before any plan is chosen, since it decides which rows
 * match.
 */
final class IndexTokenizer {
  private IndexTokenizer() {}

  /** That of the oldest index, if the plan passes a table's column on unchanged. */
  static Optional<Tokenizer> of(Context context, LogicalPlan plan, Expression text) {
    if (plan instanceof LeafNode) {
      return Selection.pathOf(text).flatMap(path -> inTable(context, plan, path));
    }
    Expression below = inline(text, Plans.expressionsOf(plan));
    return Plans.childrenOf(plan).stream()
        .filter(child -> below.references().subsetOf(child.outputSet()))
        .findFirst()
        .flatMap(child -> of(context, child, below));
  }

  /** A view casts each column to the type that it had, and Spark pads a CHAR column. */
  private static Expression inline(Expression text, List<Expression> definitions) {
    if (!(text instanceof Attribute column)) {
      return text.mapChildren(child -> inline(child, definitions));
    }
    for (Expression definition : definitions) {
      if (definition instanceof Alias alias && alias.exprId().equals(column.exprId())) {
        Expression value = alias.child() instanceof Cast cast ? cast.child() : alias.child();
        value = CharPadding.of(value).map(CharPadding::value).orElse(value);
        return Selection.pathOf(value).isPresent() ? value : Literal.FalseLiteral();
      }
    }
    return text;
  }

  private static Optional<Tokenizer> inTable(Context context, LogicalPlan leaf, String[] path) {
    Optional<TableSnapshot> ours = OurRelations.tableOf(leaf);
    return ours.isPresent()
        ? oldest(StoredIndexes.forQuery(ours.get()), ours.get().schema(), path)
        : ForeignSource.of(leaf)
            .flatMap(source -> IndexedSource.find(context, source, Set.of(path[0])))
            .flatMap(found -> oldest(found.indexes(), found.source().columns(found.log()), path));
  }

  private static Optional<Tokenizer> oldest(
      List<Index> indexes, org.apache.iceberg.Schema schema, String[] path) {
    return TableField.named(schema, path)
        .flatMap(
            column ->
                indexes.stream()
                    .filter(
                        index ->
                            index.serves(
                                new IndexQuery.Text(column.id(), Optional.empty()), schema))
                    .min(Index.OLDEST_FIRST))
        .map(Bm25Kind::tokenizerOf);
  }
}
