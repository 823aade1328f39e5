import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Row;

/**
 * Races one kind of query on the tables of {@link RemoteBenchmark}. It has a JVM to itself, so that
 * its first query of a table finds nothing of it in any cache.
 */
public final class RemoteQueries {
  private static final int WARM_UPS = 100;
  static final int TURNS = 30;

  /** Iceberg reads every vector for a top 10. */
  private static final int SCAN_TURNS = 1;

  private record Answer(double seconds, SlowProxy.Traffic traffic, List<Row> rows) {}

  private final RemoteTables tables;
  private final RemoteTables.Search search;
  private final List<RemoteTables.Contender> contenders;

  private RemoteQueries(RemoteTables tables, RemoteTables.Search search, String contenders) {
    this.tables = tables;
    this.search = search;
    this.contenders =
        Stream.of(contenders.split(",")).map(RemoteTables.Contender::valueOf).toList();
  }

  static void header() {
    Markdown.header(
        "Query",
        "Rows",
        "",
        "Cold",
        "Requests",
        "Rounds",
        "Bytes",
        "Warm",
        "Requests",
        "Rounds",
        "Bytes",
        "Recall");
  }

  /**
   * Takes the passages' folder, the port of S3, the kind of query, the contenders with ours first,
   * Lance's probes and the sizes.
   */
  public static void main(String[] arguments) throws Exception {
    Path folder = Path.of(arguments[0]);
    try (RemoteTables tables = new RemoteTables(folder, Integer.parseInt(arguments[1]))) {
      RemoteQueries race =
          new RemoteQueries(tables, RemoteTables.Search.valueOf(arguments[2]), arguments[3]);
      tables.lance.call("probe", Integer.parseInt(arguments[4]));
      tables.proxy.delays = false;
      race.ask(Passages.prepare(folder, RemoteTables.WARM_UP_ROWS), WARM_UPS, 10);
      tables.proxy.delays = true;
      for (int rows : Sizes.from(arguments, 5)) {
        Passages data = Passages.prepare(folder, rows);
        race.report(data, race.ask(data, TURNS, SCAN_TURNS));
      }
    }
  }

  /** Each contender's first answer, and then those of its further turns. */
  private Map<RemoteTables.Contender, List<Answer>> ask(Passages data, int turns, int scanTurns) {
    int icebergTurns = search == RemoteTables.Search.VECTOR ? scanTurns : turns;
    Map<RemoteTables.Contender, List<Answer>> answers = new EnumMap<>(RemoteTables.Contender.class);
    for (int turn = 0; turn <= turns; turn++) {
      for (RemoteTables.Contender contender : contenders) {
        if (contender != RemoteTables.Contender.ICEBERG || turn <= icebergTurns) {
          tables.proxy.take();
          long start = System.nanoTime();
          List<Row> rows = tables.find(contender, search, data, turn);
          Answer answer = new Answer((System.nanoTime() - start) / 1e9, tables.proxy.take(), rows);
          answers.computeIfAbsent(contender, absent -> new ArrayList<>()).add(answer);
        }
      }
    }
    return answers;
  }

  private void report(Passages data, Map<RemoteTables.Contender, List<Answer>> answers) {
    requireSameTexts(answers);
    List<Answer> ours = answers.get(contenders.get(0));
    answers.forEach(
        (contender, own) -> {
          double recall =
              IntStream.range(0, own.size())
                  .mapToDouble(turn -> recall(data.query(turn), own.get(turn), ours.get(turn)))
                  .average()
                  .orElseThrow();
          Answer cold = own.get(0);
          Markdown.row(
              search.title,
              Markdown.count(data.rows()),
              contender.title,
              Markdown.time(cold.seconds()),
              Markdown.count(cold.traffic().requests()),
              Markdown.count(cold.traffic().rounds()),
              Markdown.bytes(cold.traffic().bytes()),
              Markdown.time(warm(own, Answer::seconds)),
              Markdown.count(warm(own, answer -> answer.traffic().requests())),
              Markdown.count(warm(own, answer -> answer.traffic().rounds())),
              Markdown.bytes(warm(own, answer -> answer.traffic().bytes())),
              Markdown.share(recall));
          Race.require(recall >= minRecall(contender), contender.title + " misses rows");
        });

    String size = " of " + Markdown.count(data.rows()) + " rows on S3: ";
    List<Answer> lance = answers.get(RemoteTables.Contender.LANCE);
    if (contenders.contains(RemoteTables.Contender.CLUSTERED)) {
      answers.forEach((contender, own) -> plot(data, contender, own));
      if (data.rows() >= RemoteTables.LARGE_ROWS) {
        compareFirst("First top 10 by `ivf_rq`" + size, ours.get(0), lance.get(0), 0.7);
        Goals.atMost(
            0.7,
            "Later top 10 by `ivf_rq`" + size + "our time / Lance's",
            warm(ours, Answer::seconds) / warm(lance, Answer::seconds));
      }
    } else if (search == RemoteTables.Search.VECTOR) {
      // One round looks for a new snapshot, and two may follow.
      int rounds = warm(ours, answer -> answer.traffic().rounds());
      Goals.atMost(1, "Warm top 10" + size + "rounds / 3", rounds / 3.0);
    } else if (search == RemoteTables.Search.TEXT) {
      compareFirst("First text query" + size, ours.get(0), lance.get(0), 0.5);
    }
  }

  private static void plot(Passages data, RemoteTables.Contender contender, List<Answer> answers) {
    Answer first = answers.get(0);
    Costs.add(data, contender, "First top 10, MB read", (double) first.traffic().bytes() / 1e6);
    Costs.add(data, contender, "First top 10, seconds", first.seconds());
    Costs.add(data, contender, "Later top 10, seconds", warm(answers, Answer::seconds));
  }

  private static void compareFirst(String work, Answer ours, Answer lance, double timeGoal) {
    Goals.atMost(timeGoal, work + "our time / Lance's", ours.seconds() / lance.seconds());
    Goals.atMost(
        0.5,
        work + "our bytes / Lance's",
        (double) ours.traffic().bytes() / (double) lance.traffic().bytes());
  }

  private double minRecall(RemoteTables.Contender contender) {
    return switch (search) {
      case VECTOR -> contender == RemoteTables.Contender.ICEBERG ? 1 : Passages.MIN_RECALL;
      // Short passages often tie at the tenth score, and each contender takes other ones.
      case TEXT -> 0.5;
      case KEY -> 1;
    };
  }

  private static <T extends Comparable<T>> T warm(List<Answer> all, Function<Answer, T> figure) {
    return Race.median(all.stream().skip(1).map(figure).toList());
  }

  /** Against brute force for a top 10, and otherwise the share of rows in common with ours. */
  private double recall(Passages.Query query, Answer answer, Answer ours) {
    if (search == RemoteTables.Search.VECTOR) {
      return query.recall(answer.rows(), Set.of());
    }
    int expected = Math.max(answer.rows().size(), ours.rows().size());
    if (expected == 0) {
      // Every key exists, but a small table may lack all of a query's words.
      return search == RemoteTables.Search.TEXT ? 1 : 0;
    }
    return (double) ours.rows().stream().filter(answer.rows()::contains).count() / expected;
  }

  private static void requireSameTexts(Map<RemoteTables.Contender, List<Answer>> answers) {
    Map<Long, String> texts = new HashMap<>();
    answers.values().stream()
        .flatMap(List::stream)
        .flatMap(answer -> answer.rows().stream())
        .forEach(
            row ->
                Race.require(
                    texts
                        .computeIfAbsent(row.getLong(0), id -> row.getString(1))
                        .equals(row.get(1)),
                    "The contenders disagree on the text of " + row));
  }
}
