package com.benostreamdb.spark.search;

import com.benostreamdb.spark.api.VectorQuery;
import com.benostreamdb.spark.config.MetricNames;
import com.benostreamdb.spark.config.SessionSettings;
import com.benostreamdb.spark.index.HnswIndex;
import com.benostreamdb.spark.index.Index;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

/** A nearest-neighbour query, with the index that serves it or the reason why none does. */
public record VectorSearch(
    VectorQuery query, String column, Optional<Index> index, String whyNoIndex) {
  public static VectorSearch plan(
      NearestOrder order, int k, List<Index> indexes, CaseInsensitiveStringMap options) {
    VectorQuery query =
        new VectorQuery(
            order.column().ref(),
            order.metric(),
            order.vector(),
            k,
            SessionSettings.SEARCH_EF.fromOptionsOrSession(options),
            order.hasFurtherKeys(),
            /* sorted= */ false);
    String column = order.column().name();
    List<HnswIndex> onColumn =
        HnswIndex.among(indexes).stream()
            .filter(index -> index.fieldId() == order.column().id())
            .toList();
    Optional<Index> chosen =
        onColumn.stream()
            .filter(index -> index.metric() == order.metric())
            .map(HnswIndex::index)
            .findFirst();

    String reason;
    if (SessionSettings.SEARCH_EXACT.fromOptionsOrSession(options)) {
      reason = "exact search was asked for";
    } else if (chosen.isPresent()) {
      return new VectorSearch(query, column, chosen, "");
    } else if (onColumn.isEmpty()) {
      reason = column + " has no vector index";
    } else {
      reason = "no index on " + column + " has the metric " + MetricNames.of(order.metric());
    }
    return new VectorSearch(query, column, Optional.empty(), reason);
  }

  public String describe() {
    return "index="
        + index.map(Index::name).orElse("none (" + whyNoIndex + ")")
        + ", nearest=["
        + column
        + ", metric="
        + MetricNames.of(query.metric())
        + ", k="
        + query.k()
        + (index.isPresent() ? ", ef=" + query.ef() : "")
        + "]";
  }
}
