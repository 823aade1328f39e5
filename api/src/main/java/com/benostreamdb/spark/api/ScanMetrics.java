package com.benostreamdb.spark.api;

import java.util.List;

/** What a scan has done so far. A warning tells of a segment that could not be used. */
public record ScanMetrics(
    long bytesRead,
    long rowsRead,
    long rowGroupsSkipped,
    long rowsSkippedByPages,
    long rowsSkippedByIndexes,
    long segmentsSearched,
    long vectorsScanned,
    DeviceUse device,
    List<String> warnings) {}
