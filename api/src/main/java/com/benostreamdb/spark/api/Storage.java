package com.benostreamdb.spark.api;

import java.util.List;
import java.util.Optional;

/** Whole files by location. A file appears whole or not at all, and is durable once written. */
public interface Storage {
  /** {@code version} changes when the file is replaced. */
  record FileStatus(long size, String version) {}

  record StoredFile(String path, long modifiedMillis) {}

  record NamedFile(String name, FileStatus status) {}

  Optional<FileStatus> status(String path);

  byte[] read(String path);

  /** Of racing writers exactly one succeeds; the others get {@code ALREADY_EXISTS}. */
  void putIfAbsent(String path, byte[] content);

  void replace(String path, byte[] content);

  /** The names of the files and folders directly inside a folder, which need not exist. */
  List<String> list(String folder);

  /**
   * The first files of a folder whose names sort after {@code after}, in one request. It is empty
   * where there is no such request.
   */
  default Optional<List<NamedFile>> page(String folder, String after, int limit) {
    return Optional.empty();
  }

  /** The files at any depth under a folder, which need not exist, following no symbolic link. */
  List<StoredFile> walk(String folder);

  /** Deletes the file if it is there. */
  void delete(String path);

  /** Deletes the folder if it is there, following no symbolic link. */
  void deleteFolder(String folder);
}
