package com.benostreamdb.spark.storage;

import java.util.function.UnaryOperator;

/**
 * Lets a log of derived data go on after a damaged version.
 *
 * @param path a file that keeps a second copy of the essentials
 * @param essentials what of a state cannot be derived again
 */
public record LogBackup<T>(String path, UnaryOperator<T> essentials) {}
