package com.benostreamdb.spark.iceberg;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.benostreamdb.spark.api.EngineException;
import com.benostreamdb.spark.api.Storage;
import java.util.List;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Hides a table from the readers that take a folder's name for the table's, as Iceberg's Hadoop
 * catalog does. Under a version hint of 0 that catalog finds no table to read or to drop, and it
 * cannot create one there, since version 1 exists. We list the folder instead. A marker file tells
 * every writer to keep the hint at 0.
 */
public record HiddenLog(Storage storage, String location) {
  private static final Logger LOG = LoggerFactory.getLogger(HiddenLog.class);
  private static final String HINT = "version-hint.text";
  private static final String NO_VERSION = "0";
  private static final String EXPLANATION =
      "The name of this folder does not mean this table, so its version hint stays at 0.\n";

  public boolean isHidden() {
    return storage.status(marker()).isPresent();
  }

  /** Does nothing where there is no table. Returns whether it changed anything. */
  public boolean hide() {
    if (!isHidden()) {
      if (new MetadataFolder(storage, location).versions().isEmpty()) {
        return false;
      }
      storage.replace(marker(), EXPLANATION.getBytes(UTF_8));
    } else if (storage.status(hint()).isPresent()
        && new String(storage.read(hint()), UTF_8).equals(NO_VERSION)) {
      return false;
    }
    writeHint(NO_VERSION);
    return true;
  }

  /**
   * Another writer that had the table open has shown it with its commit. A reader may be unable to
   * mend that.
   */
  void restore() {
    try {
      if (isHidden()) {
        hide();
      }
    } catch (EngineException e) {
      LOG.warn("Iceberg's Hadoop catalog may see the table at {} under its old name", location, e);
    }
  }

  /** Returns whether the table was hidden. */
  public boolean show() {
    if (!isHidden()) {
      return false;
    }
    storage.delete(marker());
    List<String> versions = new MetadataFolder(storage, location).versions();
    if (!versions.isEmpty()) {
      writeHint(Long.toString(MetadataFolder.numberOf(versions.get(0))));
    }
    return true;
  }

  /** The storage through which to keep the table's log, so that no commit shows a hidden table. */
  Storage guardingHint() {
    return new HintGuard(storage, this);
  }

  private void writeHint(String version) {
    // Hadoop's local file system would check the new bytes against the checksum of the old ones.
    if (location.startsWith("file:") || location.startsWith("/")) {
      storage.delete(location + "/metadata/." + HINT + ".crc");
    }
    storage.replace(hint(), version.getBytes(UTF_8));
  }

  private String hint() {
    return location + "/metadata/" + HINT;
  }

  private String marker() {
    return location + "/metadata/_hidden";
  }

  private record HintGuard(Storage files, HiddenLog log) implements Storage {
    @Override
    public void replace(String path, byte[] content) {
      if (!path.equals(log.hint())) {
        files.replace(path, content);
        return;
      }
      if (!log.isHidden()) {
        files.replace(path, content);
        // A racing hide writes its marker before its hint, so one of the two writes 0 last.
        if (!log.isHidden()) {
          return;
        }
      }
      log.writeHint(NO_VERSION);
    }

    @Override
    public Optional<FileStatus> status(String path) {
      return files.status(path);
    }

    @Override
    public byte[] read(String path) {
      return files.read(path);
    }

    @Override
    public void putIfAbsent(String path, byte[] content) {
      files.putIfAbsent(path, content);
    }

    @Override
    public List<String> list(String folder) {
      return files.list(folder);
    }

    @Override
    public Optional<List<NamedFile>> page(String folder, String after, int limit) {
      return files.page(folder, after, limit);
    }

    @Override
    public List<StoredFile> walk(String folder) {
      return files.walk(folder);
    }

    @Override
    public void delete(String path) {
      files.delete(path);
    }

    @Override
    public void deleteFolder(String folder) {
      files.deleteFolder(folder);
    }
  }
}
