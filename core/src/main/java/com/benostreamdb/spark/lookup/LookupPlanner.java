package com.benostreamdb.spark.lookup;

import com.benostreamdb.spark.api.FieldRef;
import com.benostreamdb.spark.api.FileSlice;
import com.benostreamdb.spark.api.IndexedFilter;
import com.benostreamdb.spark.api.KeyTest;
import com.benostreamdb.spark.api.Predicate;
import com.benostreamdb.spark.iceberg.IcebergTable;
import com.benostreamdb.spark.iceberg.LiveFile;
import com.benostreamdb.spark.index.Index;
import com.benostreamdb.spark.index.ScalarIndex;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Chooses the indexes that serve a filter, where they are cheaper than a scan. */
public final class LookupPlanner {
  /** A smaller table uses every index that applies. */
  public static final long LEAST_ROWS_TO_WEIGH = 10_000;

  /** Listing a larger share of the rows costs more than testing them all. */
  private static final double MOST_LISTED_SHARE = 0.2;

  /** A Bloom filter lists nothing, and only has to skip enough. */
  private static final double MOST_KEPT_SHARE = 0.75;

  /** Finding one key costs about as much as testing this many rows. */
  private static final int ROWS_PER_KEY = 1000;

  /** Beside an index that leaves this many times fewer rows, another one saves nothing. */
  private static final int FAR_NARROWER = 1000;

  /** Planning reads from the segments for each question. */
  private static final int MAX_QUESTIONS = 200;

  private final IcebergTable table;
  private final List<ScalarIndex> indexes;
  private final List<FileSlice> files;
  private final Probes probes;
  private final boolean weighs;
  private int questions;
  private Optional<String> whyNone = Optional.empty();

  private LookupPlanner(IcebergTable table, List<ScalarIndex> indexes, List<FileSlice> files) {
    this.table = table;
    this.indexes = indexes;
    this.files = files;
    this.probes = new Probes(files);
    this.weighs = FileSlice.totalRows(table.rows()) >= LEAST_ROWS_TO_WEIGH;
  }

  /** {@code implied} holds for all rows that are wanted, and is left to Spark. */
  public static LookupPlan plan(
      IcebergTable table,
      List<LiveFile> files,
      List<Predicate> filters,
      Condition implied,
      List<Index> indexes) {
    if (filters.isEmpty() && implied.equals(Condition.always())) {
      return LookupPlan.none(Optional.empty());
    }
    List<ScalarIndex> scalar = ScalarIndex.among(indexes, table.schema());
    return scalar.isEmpty()
        ? LookupPlan.none(Optional.empty())
        : new LookupPlanner(table, scalar, files.stream().map(LiveFile::rows).toList())
            .plan(Condition.of(new Predicate.And(filters), true), implied);
  }

  /** The most keys that one lookup is asked for. */
  public static long mostValues(IcebergTable table) {
    return Math.max(LEAST_ROWS_TO_WEIGH, FileSlice.totalRows(table.rows()) / ROWS_PER_KEY);
  }

  private LookupPlan plan(Condition pushed, Condition implied) {
    List<Condition> rest = new ArrayList<>();
    Optional<Answer> found =
        answerAll(
            Stream.of(pushed, implied)
                .flatMap(condition -> condition.operandsUnder(true).stream())
                .toList(),
            rest);
    if (found.isEmpty()) {
      return LookupPlan.none(whyNone.or(() -> Optional.of("no index serves the filter")));
    }
    rest.retainAll(pushed.operandsUnder(true));
    Map<String, Double> shares = new HashMap<>();
    for (int i = 0; i < files.size(); i++) {
      shares.put(
          files.get(i).path(),
          Math.min(1, (double) found.get().rows().get(i) / files.get(i).rowCount()));
    }
    return new LookupPlan(
        Optional.of(
            new IndexedFilter(
                found.get().lookup(),
                rest.isEmpty() ? null : new Condition.All(rest).toPredicate())),
        found.get().indexes(),
        shares,
        Optional.empty());
  }

  private Optional<Answer> answer(Condition condition) {
    if (condition instanceof Condition.All all) {
      return answerAll(all.operands(), new ArrayList<>());
    }
    if (!(condition instanceof Condition.Any any)) {
      return Question.of(condition, indexes).flatMap(this::ask);
    }
    List<Answer> answers =
        any.operands().stream()
            .map(this::answer)
            .takeWhile(Optional::isPresent)
            .map(Optional::orElseThrow)
            .toList();
    return answers.isEmpty() || answers.size() < any.operands().size()
        ? Optional.empty()
        : Optional.of(Answer.combine(answers, false));
  }

  /** Adds to {@code rest} the conjuncts that rows which are found may still fail. */
  private Optional<Answer> answerAll(List<Condition> conjuncts, List<Condition> rest) {
    List<Answer> candidates = new ArrayList<>();
    Set<FieldRef> asked = new HashSet<>();
    for (ScalarIndex index : indexes) {
      Question.ofPrefix(conjuncts, index)
          .ifPresent(
              question ->
                  ask(question)
                      .ifPresent(
                          answer -> {
                            KeyTest.Bitmap test = (KeyTest.Bitmap) question.test();
                            asked.addAll(test.fields().subList(0, test.column() + 1));
                            candidates.add(answer);
                          }));
    }
    List<Optional<Answer>> own =
        conjuncts.stream()
            .map(
                conjunct ->
                    conjunct instanceof Condition.OnColumn column && asked.contains(column.field())
                        ? Optional.<Answer>empty()
                        : answer(conjunct))
            .toList();
    own.forEach(answer -> answer.ifPresent(candidates::add));
    long fewest = candidates.stream().mapToLong(Answer::totalRows).min().orElse(0);
    candidates.removeIf(
        answer -> answer.totalRows() > Math.max(LEAST_ROWS_TO_WEIGH, FAR_NARROWER * fewest));
    for (int i = 0; i < conjuncts.size(); i++) {
      if (own.get(i).filter(Answer::isComplete).filter(candidates::contains).isEmpty()) {
        rest.add(conjuncts.get(i));
      }
    }
    return candidates.isEmpty()
        ? Optional.empty()
        : Optional.of(Answer.combine(candidates, true))
            .map(all -> rest.isEmpty() ? all : all.incomplete());
  }

  private Optional<Answer> ask(Question question) {
    String name = question.index().name();
    if (++questions > MAX_QUESTIONS) {
      return refuse("the filter has more than " + MAX_QUESTIONS + " tests");
    }
    if (weighs && question.values() > mostValues(table)) {
      return refuse("a scan is cheaper than finding " + question.values() + " values in " + name);
    }
    Probes.Probed probed = probes.ask(question);
    return weighs
            && probed.share()
                > (question.test() instanceof KeyTest.Bloom ? MOST_KEPT_SHARE : MOST_LISTED_SHARE)
        ? refuse(
            "a scan is cheaper, since "
                + name
                + " matches about "
                + Math.round(100 * probed.share())
                + "% of the rows")
        : Optional.of(probed.answer());
  }

  private Optional<Answer> refuse(String reason) {
    whyNone = Optional.of(reason);
    return Optional.empty();
  }
}
