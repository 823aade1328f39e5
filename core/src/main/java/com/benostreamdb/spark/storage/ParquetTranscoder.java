package com.benostreamdb.spark.storage;

import com.benostreamdb.spark.api.EngineException;
import com.benostreamdb.spark.api.EngineHost;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.parquet.ParquetReadOptions;
import org.apache.parquet.column.page.PageReadStore;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.example.data.simple.convert.GroupRecordConverter;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.ParquetWriter;
import org.apache.parquet.hadoop.example.ExampleParquetWriter;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.io.ColumnIOFactory;
import org.apache.parquet.io.DelegatingPositionOutputStream;
import org.apache.parquet.io.DelegatingSeekableInputStream;
import org.apache.parquet.io.InputFile;
import org.apache.parquet.io.OutputFile;
import org.apache.parquet.io.PositionOutputStream;
import org.apache.parquet.io.RecordReader;
import org.apache.parquet.io.SeekableInputStream;
import org.apache.parquet.schema.GroupType;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.Type;

/**
 * Decodes pages that the engine refuses with Spark's own Parquet library, and encodes them again.
 */
final class ParquetTranscoder {
  private ParquetTranscoder() {}

  static byte[] transcode(EngineHost.FileParts file, int group, List<Integer> leaves) {
    ByteArrayOutputStream copy = new ByteArrayOutputStream();
    try (ParquetFileReader reader =
        ParquetFileReader.open(new Input(file), ParquetReadOptions.builder().build())) {
      MessageType stored = reader.getFileMetaData().getSchema();
      Iterator<Boolean> wanted =
          IntStream.range(0, stored.getPaths().size()).mapToObj(leaves::contains).iterator();
      MessageType schema = new MessageType(stored.getName(), prune(stored, wanted));
      reader.setRequestedSchema(schema);
      PageReadStore pages = reader.readRowGroup(group);
      RecordReader<Group> rows =
          new ColumnIOFactory(reader.getFileMetaData().getCreatedBy())
              .getColumnIO(schema)
              .getRecordReader(pages, new GroupRecordConverter(schema));
      try (ParquetWriter<Group> writer =
          ExampleParquetWriter.builder(new Output(copy))
              .withType(schema)
              .withRowGroupSize(Long.MAX_VALUE)
              .withCompressionCodec(CompressionCodecName.SNAPPY)
              .build()) {
        for (long row = 0; row < pages.getRowCount(); row++) {
          writer.write(rows.read());
        }
      }
    } catch (IOException | RuntimeException e) {
      throw new EngineException(EngineException.Kind.CORRUPT, e.toString(), e);
    }
    return copy.toByteArray();
  }

  /** {@code wanted} has an answer for each leaf, in order. */
  private static List<Type> prune(GroupType group, Iterator<Boolean> wanted) {
    List<Type> kept = new ArrayList<>();
    for (Type field : group.getFields()) {
      if (!field.isPrimitive()) {
        List<Type> inner = prune(field.asGroupType(), wanted);
        if (!inner.isEmpty()) {
          kept.add(field.asGroupType().withNewFields(inner));
        }
      } else if (wanted.next()) {
        kept.add(field);
      }
    }
    return kept;
  }

  private record Input(EngineHost.FileParts file) implements InputFile {
    @Override
    public long getLength() {
      return file.size();
    }

    @Override
    public SeekableInputStream newStream() {
      PartsStream parts = new PartsStream(file);
      return new DelegatingSeekableInputStream(parts) {
        @Override
        public long getPos() {
          return parts.position;
        }

        @Override
        public void seek(long position) {
          parts.position = position;
        }
      };
    }
  }

  private static final class PartsStream extends InputStream {
    private final EngineHost.FileParts file;
    private long position;

    PartsStream(EngineHost.FileParts file) {
      this.file = file;
    }

    @Override
    public int read() throws IOException {
      byte[] one = new byte[1];
      return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
    }

    @Override
    public int read(byte[] target, int offset, int length) throws IOException {
      long partStart = 0;
      for (long[] range : file.ranges()) {
        if (range[0] <= position && position < range[1]) {
          int count = (int) Math.min(length, range[1] - position);
          int from = (int) (partStart + position - range[0]);
          System.arraycopy(file.bytes(), from, target, offset, count);
          position += count;
          return count;
        }
        partStart += range[1] - range[0];
      }
      throw new EOFException("Byte " + position + " lies outside the columns and the footer");
    }
  }

  private record Output(ByteArrayOutputStream bytes) implements OutputFile {
    @Override
    public PositionOutputStream create(long blockSizeHint) {
      return new DelegatingPositionOutputStream(bytes) {
        @Override
        public long getPos() {
          return bytes.size();
        }
      };
    }

    @Override
    public PositionOutputStream createOrOverwrite(long blockSizeHint) {
      return create(blockSizeHint);
    }

    @Override
    public boolean supportsBlockSize() {
      return false;
    }

    @Override
    public long defaultBlockSize() {
      return 0;
    }
  }
}
