package com.benostreamdb.spark.jni;

import com.benostreamdb.spark.api.BatchReader;
import com.benostreamdb.spark.api.BuildRequest;
import com.benostreamdb.spark.api.Column;
import com.benostreamdb.spark.api.Engine;
import com.benostreamdb.spark.api.Estimate;
import com.benostreamdb.spark.api.FileWriter;
import com.benostreamdb.spark.api.KeyTest;
import com.benostreamdb.spark.api.PositionDeletes;
import com.benostreamdb.spark.api.ScanRequest;
import com.benostreamdb.spark.api.SearchRequest;
import com.benostreamdb.spark.api.SegmentSearch;
import com.benostreamdb.spark.api.Storage;
import com.benostreamdb.spark.api.TaskMonitor;
import com.benostreamdb.spark.api.WriteRequest;
import java.util.List;
import org.apache.arrow.vector.VectorSchemaRoot;

/** The Rust engine, over JNI. */
public final class NativeEngine implements Engine {
  /** The library's version, the SIMD kernels that it chose, and its open scans and writers. */
  public record Description(String version, String kernels, int openHandles) {}

  private record Probe(KeyTest test, List<SegmentSearch> segments) {}

  private record Built(long sizeBytes) {}

  private static final NativeEngine INSTANCE = new NativeEngine();

  private final Storage storage = new NativeStorage();

  private NativeEngine() {}

  /** Links the library on first use. */
  public static NativeEngine get() {
    NativeLibrary.link();
    return INSTANCE;
  }

  public Description describe() {
    return Wire.decode(NativeCalls.describe(), Description.class);
  }

  @Override
  public Storage storage() {
    return storage;
  }

  @Override
  public BatchReader scan(ScanRequest request, TaskMonitor monitor) {
    return new NativeBatchReader(
        request.output(), monitor, () -> NativeCalls.openScan(Wire.encode(request)));
  }

  @Override
  public BatchReader search(SearchRequest request, TaskMonitor monitor) {
    return new NativeBatchReader(
        request.scan().columns(),
        monitor,
        () -> NativeCalls.openSearch(Wire.encode(request), monitor));
  }

  @Override
  public Estimate estimate(KeyTest test, List<SegmentSearch> segments) {
    return Wire.decode(
        NativeCalls.estimate(Wire.encode(new Probe(test, segments))), Estimate.class);
  }

  @Override
  public VectorSchemaRoot newBatch(List<Column> columns) {
    return VectorSchemaRoot.create(ArrowLayout.of(columns), ArrowMemory.ROOT);
  }

  @Override
  public FileWriter createFile(String path, WriteRequest request) {
    return new NativeFileWriter(path, request);
  }

  @Override
  public long buildSegment(BuildRequest request, TaskMonitor monitor) {
    return Wire.decode(NativeCalls.buildSegment(Wire.encode(request), monitor), Built.class)
        .sizeBytes();
  }

  @Override
  public byte[] deletedPositions(String dataFile, List<PositionDeletes> sources) {
    return NativeCalls.deletedPositions(
        Wire.encode(dataFile), Wire.encode(sources.toArray(PositionDeletes[]::new)));
  }
}
