package com.benostreamdb.spark.api;

import org.jspecify.annotations.Nullable;

/** A failure inside the engine. */
public final class EngineException extends RuntimeException {
  private static final long serialVersionUID = 1;

  public enum Kind {
    INVALID_INPUT,
    UNSUPPORTED,
    NOT_FOUND,
    ALREADY_EXISTS,
    STORAGE,
    CORRUPT,
    OUT_OF_MEMORY,
    INTERNAL
  }

  private final Kind kind;

  public EngineException(Kind kind, String message) {
    this(kind, message, null);
  }

  public EngineException(Kind kind, String message, @Nullable Throwable cause) {
    super(message, cause);
    this.kind = kind;
  }

  public Kind kind() {
    return kind;
  }
}
