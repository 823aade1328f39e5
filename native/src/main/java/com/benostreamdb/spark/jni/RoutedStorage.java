package com.benostreamdb.spark.jni;

import com.benostreamdb.spark.api.Storage;
import java.util.List;
import java.util.Optional;

/** Sends each call to the engine's storage, or to the host's where the engine has none. */
final class RoutedStorage implements Storage {
  private final Storage own = new NativeStorage();

  private Storage at(String location) {
    return HostCalls.HOST.<Storage>flatMap(host -> host.filesAt(location)).orElse(own);
  }

  @Override
  public Optional<Storage.FileStatus> status(String path) {
    return at(path).status(path);
  }

  @Override
  public byte[] read(String path) {
    return at(path).read(path);
  }

  @Override
  public void putIfAbsent(String path, byte[] content) {
    at(path).putIfAbsent(path, content);
  }

  @Override
  public void replace(String path, byte[] content) {
    at(path).replace(path, content);
  }

  @Override
  public List<String> list(String folder) {
    return at(folder).list(folder);
  }

  @Override
  public Optional<List<Storage.NamedFile>> page(String folder, String after, int limit) {
    return at(folder).page(folder, after, limit);
  }

  @Override
  public List<Storage.StoredFile> walk(String folder) {
    return at(folder).walk(folder);
  }

  @Override
  public void delete(String path) {
    at(path).delete(path);
  }

  @Override
  public void deleteFolder(String folder) {
    at(folder).deleteFolder(folder);
  }
}
