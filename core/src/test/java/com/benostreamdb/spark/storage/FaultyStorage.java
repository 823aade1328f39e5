package com.benostreamdb.spark.storage;

import com.benostreamdb.spark.api.EngineException;
import com.benostreamdb.spark.api.Storage;
import com.benostreamdb.spark.jni.NativeEngine;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/** Real local storage whose puts and reads a test can disturb. */
public final class FaultyStorage implements Storage {
  private final Storage real = NativeEngine.get().storage();

  /** Gets the path and the real put, which it may run, precede, follow or leave out. */
  public BiConsumer<String, Runnable> onPut = (path, put) -> put.run();

  /** Gets the path of a file that is about to be replaced. */
  public Consumer<String> beforeReplace = path -> {};

  public boolean readsFail;

  public static EngineException timeout() {
    return new EngineException(EngineException.Kind.STORAGE, "timed out");
  }

  @Override
  public Optional<Storage.FileStatus> status(String path) {
    return real.status(path);
  }

  @Override
  public byte[] read(String path) {
    if (readsFail) {
      throw timeout();
    }
    return real.read(path);
  }

  @Override
  public void putIfAbsent(String path, byte[] content) {
    onPut.accept(path, () -> real.putIfAbsent(path, content));
  }

  @Override
  public void replace(String path, byte[] content) {
    beforeReplace.accept(path);
    real.replace(path, content);
  }

  @Override
  public List<String> list(String folder) {
    return real.list(folder);
  }

  @Override
  public void delete(String path) {
    real.delete(path);
  }

  @Override
  public void deleteFolder(String folder) {
    real.deleteFolder(folder);
  }

  @Override
  public List<Storage.StoredFile> walk(String folder) {
    return real.walk(folder);
  }
}
