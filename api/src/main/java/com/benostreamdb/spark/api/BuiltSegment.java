package com.benostreamdb.spark.api;

public record BuiltSegment(long sizeBytes, DeviceUse device) {}
