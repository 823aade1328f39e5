package com.benostreamdb.spark.kinds.vector;

import com.benostreamdb.spark.api.FileSlice;
import com.benostreamdb.spark.api.RunFile;
import com.benostreamdb.spark.index.Segment;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** How the index's log names the files of a run. The segment's own path is that of its head. */
final class RunFiles {
  private static final String LIST_FILES = "listFiles";

  private RunFiles() {}

  static Segment segmentOf(RunFile head, List<RunFile> listFiles, List<FileSlice> rows) {
    // As text, since JSON would give a small number back as another type, and so an unequal
    // segment.
    Map<String, String> sizes = new TreeMap<>();
    listFiles.forEach(
        file ->
            sizes.put(
                file.path().substring(folderOf(file.path()).length()),
                Long.toString(file.sizeBytes())));
    return Segment.of(
        head.path(),
        head.sizeBytes(),
        /* formatVersion= */ 1,
        rows,
        sizes.isEmpty() ? Map.of() : Map.of(LIST_FILES, sizes));
  }

  /** By path, with the head's. */
  static Map<String, Long> sizesOf(Segment run) {
    Map<String, Long> sizes = new HashMap<>(Map.of(run.path(), run.sizeBytes()));
    if (run.kindState().get(LIST_FILES) instanceof Map<?, ?> files) {
      files.forEach(
          (name, size) -> sizes.put(folderOf(run.path()) + name, Long.valueOf((String) size)));
    }
    return sizes;
  }

  private static String folderOf(String path) {
    return path.substring(0, path.lastIndexOf('/') + 1);
  }
}
