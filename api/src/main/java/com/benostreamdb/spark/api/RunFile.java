package com.benostreamdb.spark.api;

import java.io.Serializable;

/** A file that a {@link RunStep} has written. */
public record RunFile(String path, long sizeBytes) implements Serializable {}
