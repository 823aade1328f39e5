package com.benostreamdb.spark.read.foreign;

import com.benostreamdb.spark.api.Predicate;
import com.benostreamdb.spark.common.Context;
import com.benostreamdb.spark.common.config.SearchOptions;
import com.benostreamdb.spark.common.config.SessionSettings;
import com.benostreamdb.spark.common.plan.Plans;
import com.benostreamdb.spark.common.shim.Shims;
import com.benostreamdb.spark.common.types.FieldNames;
import com.benostreamdb.spark.index.FallbackReason;
import com.benostreamdb.spark.index.Index;
import com.benostreamdb.spark.read.scan.FilterTranslator;
import com.benostreamdb.spark.source.TableSnapshot;
import com.benostreamdb.spark.source.foreign.ForeignSource;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.LeafNode;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Puts our relation in the place of a foreign table's own, within one query. */
public record ForeignRelations(Context context, LogicalPlan query) {
  private static final Logger LOG = LoggerFactory.getLogger(ForeignRelations.class);

  /**
   * Our relation, unless there is an {@code obstacle} to reading the table as its own reader would.
   */
  public record Candidate(
      LogicalPlan relation,
      ForeignTable table,
      List<Index> indexes,
      Optional<FallbackReason> obstacle) {}

  /**
   * Empty unless one of the {@code searched} columns has an index. The {@code filters} prune
   * partitions.
   */
  public Optional<Candidate> find(
      LogicalPlan original, List<Expression> filters, AttributeSet searched, AttributeSet read) {
    Set<String> searchedNames = Set.copyOf(namesOf(original, searched));
    if (searchedNames.isEmpty() || !SessionSettings.FOREIGN_SCANS.current()) {
      return Optional.empty();
    }
    IndexedSource source =
        ForeignSource.of(original)
            .flatMap(found -> IndexedSource.find(context, found, searchedNames))
            .orElse(null);
    if (source == null) {
      return Optional.empty();
    }
    SessionSettings.refuseUnknown();
    ForeignTable table = new ForeignTable(source.name(), source.read(filters), original.schema());
    Object output = Plans.part(original, scala.collection.Seq.class).orElseThrow();
    CaseInsensitiveStringMap options = searchOptionsOf(original);
    LogicalPlan ours =
        Plans.copy(
            Shims.get().relation(table),
            part ->
                part instanceof scala.collection.Seq
                    ? output
                    : part instanceof CaseInsensitiveStringMap ? options : part);
    return Optional.of(
        new Candidate(
            ours, table, source.indexes(), obstacleTo(namesOf(original, read), table.source())));
  }

  /** The relation, if the engine can read it. */
  public Optional<LogicalPlan> forSearch(
      LogicalPlan original, List<Expression> filters, AttributeSet searched, AttributeSet read) {
    try {
      Optional<Candidate> found =
          original instanceof LeafNode ? find(original, filters, searched, read) : Optional.empty();
      // Listing the files shows whether the engine can read them.
      found.ifPresent(candidate -> list(candidate.table().source(), filters));
      return found.filter(candidate -> candidate.obstacle().isEmpty()).map(Candidate::relation);
    } catch (Exception e) {
      // Checked exceptions arrive undeclared.
      leaveToSpark(original, e);
      return Optional.empty();
    }
  }

  private static void list(TableSnapshot table, List<Expression> filters) {
    FilterTranslator translator = new FilterTranslator(table.schema());
    List<Predicate> known =
        filters.stream().flatMap(filter -> translator.translateCatalyst(filter).stream()).toList();
    table.files(known.isEmpty() ? Predicate.Constant.TRUE : new Predicate.And(known));
  }

  /**
   * Spark's own reader will give the rows, or its own error. It would ignore a bad setting or
   * option.
   */
  public static void leaveToSpark(LogicalPlan original, Exception cause) {
    if (cause instanceof IllegalArgumentException refusal && !searchOptionsOf(original).isEmpty()) {
      throw refusal;
    }
    SessionSettings.validateSearchSettings();
    LOG.warn("The indexes of a foreign table are not used", cause);
  }

  private static CaseInsensitiveStringMap searchOptionsOf(LogicalPlan original) {
    Map<String, String> options = new HashMap<>();
    ForeignSource.of(original).ifPresent(source -> options.putAll(source.readOptions()));
    options.keySet().retainAll(SearchOptions.KEYS);
    return new CaseInsensitiveStringMap(options);
  }

  private Optional<FallbackReason> obstacleTo(List<String> columns, TableSnapshot table) {
    if (Plans.asksForFileNames(query)) {
      return Optional.of(
          FallbackReason.Code.SOURCE_NEEDED.because("only Spark's reader knows input_file_name"));
    }
    for (String column : columns) {
      Optional<String> cause =
          FieldNames.find(table.schema().asStruct(), column) == null
              ? Optional.of("it is not one of the table's own")
              : table.obstacleTo(column);
      if (cause.isPresent()) {
        return Optional.of(
            FallbackReason.Code.COL_SCHEMA_MISMATCH.because(
                "column " + column + " is left to Spark: " + cause.get()));
      }
    }
    return Optional.empty();
  }

  private static List<String> namesOf(LogicalPlan relation, AttributeSet columns) {
    return Plans.outputOf(relation).stream()
        .filter(columns::contains)
        .map(Attribute::name)
        .sorted()
        .toList();
  }
}
