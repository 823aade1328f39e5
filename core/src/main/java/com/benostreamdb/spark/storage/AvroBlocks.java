package com.benostreamdb.spark.storage;

import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.OptionalLong;

/** Checks the framing of an Avro file, since Avro's reader takes a cut block for the file's end. */
final class AvroBlocks {
  private static final byte[] MAGIC = {'O', 'b', 'j', 1};
  private static final int SYNC_BYTES = 16;

  private final ByteBuffer bytes;

  private AvroBlocks(byte[] file) {
    this.bytes = ByteBuffer.wrap(file);
  }

  static boolean isAvro(byte[] file) {
    return file.length >= MAGIC.length
        && Arrays.equals(file, 0, MAGIC.length, MAGIC, 0, MAGIC.length);
  }

  /** Empty unless the file is a header and whole blocks. */
  static OptionalLong countRecords(byte[] file) {
    try {
      return isAvro(file) ? new AvroBlocks(file).count() : OptionalLong.empty();
    } catch (BufferUnderflowException cut) {
      return OptionalLong.empty();
    }
  }

  private OptionalLong count() {
    take(MAGIC.length);
    skipMetadata();
    ByteBuffer sync = take(SYNC_BYTES);
    long records = 0;
    while (bytes.hasRemaining()) {
      long inBlock = readLong();
      take(readLong());
      if (inBlock < 0 || !take(SYNC_BYTES).equals(sync)) {
        return OptionalLong.empty();
      }
      records += inBlock;
    }
    return OptionalLong.of(records);
  }

  /** A map is runs of entries, and a run with a negative count states its size. */
  private void skipMetadata() {
    for (long entries = readLong(); entries != 0; entries = readLong()) {
      if (entries < 0) {
        take(readLong());
      }
      for (long entry = 0; entry < entries; entry++) {
        take(readLong());
        take(readLong());
      }
    }
  }

  private ByteBuffer take(long length) {
    if (length < 0 || length > bytes.remaining()) {
      throw new BufferUnderflowException();
    }
    ByteBuffer taken = bytes.slice(bytes.position(), (int) length);
    bytes.position(bytes.position() + (int) length);
    return taken;
  }

  /** A zigzag varint. */
  private long readLong() {
    long value = 0;
    for (int shift = 0; ; shift += 7) {
      byte next = bytes.get();
      value |= (next & 0x7fL) << shift;
      if (next >= 0) {
        return (value >>> 1) ^ -(value & 1);
      }
    }
  }
}
