package com.benostreamdb.spark.jni;

import com.benostreamdb.spark.api.EngineException;
import java.util.ArrayList;
import java.util.List;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VectorSchemaRoot;

/** Lends a batch out as a C Data Interface struct array, for the length of one native call. */
final class ArrowExport implements AutoCloseable {
  /** The memory starts with zeros that stand in for empty buffers, then the loan's word. */
  private static final int LOAN = 64;

  private static final int FIRST_ARRAY = LOAN + Long.BYTES;

  private final ArrowBuf memory;
  private final long releaseCallback;
  private final List<ArrowBuf> lent = new ArrayList<>();
  private long used = FIRST_ARRAY;

  /** {@code releaseCallback} is a C function that clears the word at the array's private data. */
  ArrowExport(VectorSchemaRoot batch, BufferAllocator allocator, long releaseCallback) {
    this.releaseCallback = releaseCallback;
    memory = allocator.buffer(FIRST_ARRAY + bytesFor(batch.getFieldVectors()));
    memory.setZero(0, memory.capacity());
    memory.setLong(LOAN, 1);
    describe(batch.getRowCount(), 0, List.of(allocator.getEmpty()), batch.getFieldVectors());
  }

  long address() {
    return memory.memoryAddress() + FIRST_ARRAY;
  }

  /** An array has at most three buffers, and one slot in its parent's list of children. */
  private static long bytesFor(List<FieldVector> children) {
    return ArrowArrayStruct.BYTES
        + 4 * Long.BYTES
        + children.stream().mapToLong(child -> bytesFor(child.getChildrenFromFields())).sum();
  }

  private long describe(int length, int nulls, List<ArrowBuf> buffers, List<FieldVector> children) {
    long array = used;
    long bufferList = array + ArrowArrayStruct.BYTES;
    long childList = bufferList + (long) buffers.size() * Long.BYTES;
    used = childList + (long) children.size() * Long.BYTES;

    long base = memory.memoryAddress();
    memory.setLong(array + ArrowArrayStruct.LENGTH, length);
    memory.setLong(array + ArrowArrayStruct.NULL_COUNT, nulls);
    memory.setLong(array + ArrowArrayStruct.BUFFER_COUNT, buffers.size());
    memory.setLong(array + ArrowArrayStruct.CHILD_COUNT, children.size());
    memory.setLong(array + ArrowArrayStruct.BUFFERS, base + bufferList);
    memory.setLong(array + ArrowArrayStruct.CHILDREN, base + childList);
    memory.setLong(array + ArrowArrayStruct.RELEASE, releaseCallback);
    memory.setLong(array + ArrowArrayStruct.PRIVATE_DATA, base + LOAN);
    // The first buffer is the validity bitmap, which may be left out where no value is null.
    for (int i = nulls == 0 ? 1 : 0; i < buffers.size(); i++) {
      ArrowBuf buffer = buffers.get(i);
      memory.setLong(
          bufferList + (long) i * Long.BYTES,
          buffer.capacity() == 0 ? base : buffer.memoryAddress());
      lent.add(buffer);
    }
    for (int i = 0; i < children.size(); i++) {
      FieldVector child = children.get(i);
      memory.setLong(
          childList + (long) i * Long.BYTES,
          describe(
              child.getValueCount(),
              child.getNullCount(),
              child.getFieldBuffers(),
              child.getChildrenFromFields()));
    }
    return base + array;
  }

  /**
   * If the borrower has not released the array, its memory is leaked rather than freed under it.
   */
  @Override
  public void close() {
    if (memory.getLong(LOAN) != 0) {
      lent.forEach(buffer -> buffer.getReferenceManager().retain());
      throw new EngineException(
          EngineException.Kind.INTERNAL, "The engine kept a batch that it had borrowed");
    }
    memory.close();
  }
}
