package com.benostreamdb.spark.jni;

import com.benostreamdb.spark.api.EngineException;
import com.benostreamdb.spark.api.EngineHost;
import com.benostreamdb.spark.api.HostFiles;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;

/** Answers the questions of {@code storage/host.rs}. */
final class HostCalls {
  /** Without the connector, only local files are reached. */
  static final Optional<EngineHost> HOST =
      ServiceLoader.load(EngineHost.class, HostCalls.class.getClassLoader()).findFirst();

  private enum Ask {
    SETTINGS,
    SCOPE,
    READ,
    CREATE,
    WRITE,
    FINISH,
    ABORT,
    TRANSCODE
  }

  @SuppressWarnings("ArrayRecordComponent") // It is never compared.
  private record Question(
      Ask ask,
      String path,
      long[][] ranges,
      long upload,
      long size,
      int group,
      List<Integer> leaves) {}

  private record Refusal(EngineException.Kind kind, String message) {}

  /** The library reads these fields. The refusal is empty if there is an answer. */
  @SuppressWarnings("ArrayRecordComponent") // It is never compared.
  record Reply(byte[] refusal, byte[] answer) {}

  private static final byte[] NOTHING = {};
  private static final AtomicLong NUMBERS = new AtomicLong();
  private static final Map<Long, HostFiles.Upload> UPLOADS = new ConcurrentHashMap<>();

  private HostCalls() {}

  static Reply answer(byte[] question, byte[] bytes) {
    try {
      return new Reply(NOTHING, answer(Wire.decode(question, Question.class), bytes));
    } catch (Exception e) {
      // Spark's checked exceptions arrive undeclared.
      EngineException.Kind kind =
          e instanceof EngineException failure
              ? failure.kind()
              : e instanceof IllegalArgumentException
                  ? EngineException.Kind.INVALID_INPUT
                  : EngineException.Kind.STORAGE;
      return new Reply(
          Wire.encode(new Refusal(kind, Objects.toString(e.getMessage(), e.toString()))), NOTHING);
    }
  }

  private static byte[] answer(Question question, byte[] bytes) {
    return switch (question.ask) {
      case SETTINGS ->
          Wire.encode(HOST.flatMap(host -> host.objectStoreAt(question.path)).orElse(null));
      case SCOPE -> Wire.encode(HOST.orElseThrow().accessScope());
      case READ -> filesAt(question.path).read(question.path, question.ranges);
      case CREATE -> {
        long number = NUMBERS.incrementAndGet();
        UPLOADS.put(number, filesAt(question.path).create(question.path));
        yield Wire.encode(number);
      }
      case WRITE -> {
        upload(question).write(bytes);
        yield NOTHING;
      }
      case FINISH -> {
        upload(question).finish();
        UPLOADS.remove(question.upload);
        yield NOTHING;
      }
      case ABORT -> {
        Optional.ofNullable(UPLOADS.remove(question.upload)).ifPresent(HostFiles.Upload::abort);
        yield NOTHING;
      }
      case TRANSCODE ->
          HOST.orElseThrow()
              .transcode(
                  new EngineHost.FileParts(question.size, question.ranges, bytes),
                  question.group,
                  question.leaves);
    };
  }

  private static HostFiles filesAt(String path) {
    return HOST.flatMap(host -> host.filesAt(path)).orElseThrow();
  }

  private static HostFiles.Upload upload(Question question) {
    return Objects.requireNonNull(UPLOADS.get(question.upload));
  }
}
