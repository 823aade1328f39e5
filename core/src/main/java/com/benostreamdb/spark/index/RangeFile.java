package com.benostreamdb.spark.index;

import com.benostreamdb.spark.api.EngineException;
import com.benostreamdb.spark.api.Storage;
import com.benostreamdb.spark.storage.ScopedPath;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import java.io.BufferedOutputStream;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import org.apache.commons.codec.digest.DigestUtils;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The ranges of a {@link RowMap}, kept out of the log so that it does not grow with the table's
 * files. The hashes of their paths come first, and tell a query of few files whether to parse the
 * rest.
 */
public record RangeFile(String path, long sizeBytes) {
  private static final Logger LOG = LoggerFactory.getLogger(RangeFile.class);
  private static final JsonMapper JSON =
      JsonMapper.builder().disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES).build();
  private static final int BYTES_PER_RANGE = 160;

  private static final Cache<ScopedPath, int[]> HASHES =
      Caffeine.newBuilder()
          .maximumWeight(16 << 20)
          .<ScopedPath, int[]>weigher((path, hashes) -> 400 + Integer.BYTES * hashes.length)
          .executor(Runnable::run)
          .build();
  private static final Cache<ScopedPath, List<RowMap.Range>> RANGES =
      Caffeine.newBuilder()
          .maximumWeight(24 << 20)
          .<ScopedPath, List<RowMap.Range>>weigher(
              (path, ranges) ->
                  ranges.stream()
                      .mapToInt(range -> BYTES_PER_RANGE + range.rows().path().length())
                      .sum())
          .executor(Runnable::run)
          .build();

  /** The name follows from the content and the segment, so a retried commit leaves no orphan. */
  static RangeFile write(
      Storage storage, String folder, String segment, List<RowMap.Range> ranges) {
    ByteArrayOutputStream content = new ByteArrayOutputStream();
    try (DataOutputStream out =
        new DataOutputStream(new BufferedOutputStream(new GZIPOutputStream(content)))) {
      out.writeInt(ranges.size());
      for (RowMap.Range range : ranges) {
        out.writeInt(range.rows().path().hashCode());
      }
      out.write(JSON.writeValueAsBytes(ranges));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    byte[] bytes = content.toByteArray();
    String path =
        folder + "/" + DigestUtils.sha256Hex(segment + DigestUtils.sha256Hex(bytes)) + ".ranges";
    storage.replace(path, bytes);
    return new RangeFile(path, bytes.length);
  }

  /** Tests whether sorted hashes include that of one of the paths. */
  static Predicate<int[]> naming(Stream<String> paths) {
    int[] wanted = paths.mapToInt(String::hashCode).sorted().toArray();
    return hashes -> {
      int[] fewer = wanted.length < hashes.length ? wanted : hashes;
      int[] more = wanted.length < hashes.length ? hashes : wanted;
      return Arrays.stream(fewer).anyMatch(hash -> Arrays.binarySearch(more, hash) >= 0);
    };
  }

  /** Whether {@link #read} needs no request for these hashes. */
  boolean isKnown(Predicate<int[]> isWanted) {
    ScopedPath key = ScopedPath.of(path);
    int[] hashes = HASHES.getIfPresent(key);
    return RANGES.getIfPresent(key) != null || (hashes != null && !isWanted.test(hashes));
  }

  List<RowMap.Range> read(Storage storage) {
    return read(storage, hashes -> true);
  }

  /** All ranges, or none if the file is lost or the sorted hashes of its paths are not wanted. */
  List<RowMap.Range> read(Storage storage, Predicate<int[]> isWanted) {
    ScopedPath key = ScopedPath.of(path);
    int[] hashes = HASHES.getIfPresent(key);
    if (hashes != null && !isWanted.test(hashes)) {
      return List.of();
    }
    List<RowMap.Range> known = RANGES.getIfPresent(key);
    if (known != null) {
      return known;
    }
    try {
      return parse(key, storage.read(path), isWanted);
    } catch (EngineException | IOException e) {
      if (e instanceof EngineException failure
          && failure.kind() != EngineException.Kind.NOT_FOUND) {
        throw failure;
      }
      LOG.warn("{} is missing or damaged. Its rows are scanned until build_index runs", path, e);
      return List.of();
    }
  }

  private static List<RowMap.Range> parse(ScopedPath key, byte[] content, Predicate<int[]> isWanted)
      throws IOException {
    // The checksum is tested only at the end, so nothing is trusted before all is inflated.
    ByteBuffer plain;
    try (InputStream in = new GZIPInputStream(new ByteArrayInputStream(content))) {
      plain = ByteBuffer.wrap(in.readAllBytes());
    }
    int[] hashes = new int[plain.getInt()];
    Arrays.setAll(hashes, at -> plain.getInt());
    Arrays.sort(hashes);
    HASHES.put(key, hashes);
    if (!isWanted.test(hashes)) {
      return List.of();
    }
    byte[] json = new byte[plain.remaining()];
    plain.get(json);
    List<RowMap.Range> ranges = List.of(JSON.readValue(json, RowMap.Range[].class));
    RANGES.put(key, ranges);
    return ranges;
  }
}
