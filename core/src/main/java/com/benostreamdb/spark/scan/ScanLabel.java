package com.benostreamdb.spark.scan;

import com.benostreamdb.spark.index.ScalarIndex;
import com.benostreamdb.spark.types.TableField;
import java.util.ArrayList;
import java.util.List;

/** What EXPLAIN says about a scan's indexes. */
final class ScanLabel {
  private ScanLabel() {}

  static String of(ScanPlan plan, ScanHints hints) {
    ScanPlan.Request request = plan.request();
    List<String> parts = new ArrayList<>();
    request.search().ifPresent(search -> parts.add(search.target().describe(search.top().k())));
    plan.lookup().indexes().forEach(index -> parts.add("index=" + index));
    hints
        .joinKey()
        .flatMap(column -> TableField.named(request.table().schema(), column))
        .flatMap(
            column ->
                ScalarIndex.among(request.indexes(), request.table().schema()).stream()
                    .filter(index -> index.findsValuesOf(column.id()))
                    .findFirst())
        .ifPresent(
            index ->
                parts.add("index=" + index.index().name() + " (if the join broadcasts its keys)"));
    return parts.isEmpty() ? "index=none (" + reason(plan) + ")" : String.join(", ", parts);
  }

  static String reason(ScanPlan plan) {
    return plan.request()
        .search()
        .map(search -> search.target().choice().whyNone())
        .or(() -> plan.lookup().whyNone())
        .orElse("no indexed filter and no nearest-first ORDER BY with LIMIT reached the scan");
  }
}
