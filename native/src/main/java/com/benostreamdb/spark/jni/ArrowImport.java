package com.benostreamdb.spark.jni;

import com.benostreamdb.spark.api.EngineException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.ForeignAllocation;
import org.apache.arrow.memory.ReferenceManager;
import org.apache.arrow.vector.BufferLayout;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.TypeLayout;
import org.apache.arrow.vector.ipc.message.ArrowFieldNode;

/** Loads vectors from a C Data Interface struct array, without copying its buffers. */
final class ArrowImport {
  private final BufferAllocator allocator;
  private final Runnable releaseArray;
  private final AtomicInteger references = new AtomicInteger(1);

  private ArrowImport(BufferAllocator allocator, Runnable releaseArray) {
    this.allocator = allocator;
    this.releaseArray = releaseArray;
  }

  /**
   * Loads the array at {@code address} and returns its length.
   *
   * @param releaseArray runs once, when no vector holds a buffer of the array any more
   */
  static int load(
      long address, List<FieldVector> vectors, BufferAllocator allocator, Runnable releaseArray) {
    ArrowImport batch = new ArrowImport(allocator, releaseArray);
    try {
      batch.loadChildren(address, vectors);
      return Math.toIntExact(word(address + ArrowArrayStruct.LENGTH));
    } finally {
      batch.release();
    }
  }

  private void loadChildren(long array, List<FieldVector> vectors) {
    // Arrow Java has no offsets, and would return other rows.
    long offset = word(array + ArrowArrayStruct.OFFSET);
    long childCount = word(array + ArrowArrayStruct.CHILD_COUNT);
    if (offset != 0 || childCount != vectors.size()) {
      throw new EngineException(
          EngineException.Kind.INTERNAL,
          "Cannot import an Arrow array with offset "
              + offset
              + " and "
              + childCount
              + " children, where "
              + vectors.size()
              + " are expected");
    }
    long children = word(array + ArrowArrayStruct.CHILDREN);
    for (int i = 0; i < vectors.size(); i++) {
      loadVector(word(children + (long) i * Long.BYTES), vectors.get(i));
    }
  }

  private void loadVector(long array, FieldVector vector) {
    loadChildren(array, vector.getChildrenFromFields());
    long length = word(array + ArrowArrayStruct.LENGTH);
    long addresses = word(array + ArrowArrayStruct.BUFFERS);
    List<BufferLayout> layouts =
        TypeLayout.getTypeLayout(vector.getField().getType()).getBufferLayouts();
    List<ArrowBuf> buffers = new ArrayList<>();
    try {
      for (BufferLayout layout : layouts) {
        boolean followsOffsets = buffers.size() == 2;
        long values = layout.getType() == BufferLayout.BufferType.OFFSET ? length + 1 : length;
        long bytes =
            followsOffsets
                ? buffers.get(1).getInt(length * Integer.BYTES)
                : (values * layout.getTypeBitWidth() + 7) / 8;
        buffers.add(wrap(word(addresses + (long) buffers.size() * Long.BYTES), bytes));
      }
      vector.loadFieldBuffers(
          new ArrowFieldNode(length, word(array + ArrowArrayStruct.NULL_COUNT)), buffers);
    } finally {
      buffers.forEach(ArrowBuf::close);
    }
  }

  private ArrowBuf wrap(long address, long bytes) {
    if (address == 0 || bytes == 0) {
      return allocator.getEmpty();
    }
    references.incrementAndGet();
    return allocator.wrapForeignAllocation(
        new ForeignAllocation(bytes, address) {
          @Override
          protected void release0() {
            release();
          }
        });
  }

  private void release() {
    if (references.decrementAndGet() == 0) {
      releaseArray.run();
    }
  }

  private static long word(long address) {
    return new ArrowBuf(ReferenceManager.NO_OP, null, Long.BYTES, address).getLong(0);
  }
}
