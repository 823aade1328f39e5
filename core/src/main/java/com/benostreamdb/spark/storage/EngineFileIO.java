package com.benostreamdb.spark.storage;

import com.benostreamdb.spark.api.Storage;
import java.io.ByteArrayOutputStream;
import java.util.function.Consumer;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.inmemory.InMemoryInputFile;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.PositionOutputStream;
import org.apache.iceberg.io.SeekableInputStream;

/**
 * Iceberg's manifests and manifest lists on the engine's storage. They are read and written whole.
 */
public class EngineFileIO implements FileIO {
  private static final long serialVersionUID = 1;

  // It is made where it is used.
  private final transient Storage storage;

  public EngineFileIO(Storage storage) {
    this.storage = ScopedStorage.of(storage);
  }

  @Override
  public InputFile newInputFile(String path) {
    return new StoredFile(storage, path);
  }

  @Override
  public OutputFile newOutputFile(String path) {
    return new StoredFile(storage, path);
  }

  @Override
  public void deleteFile(String path) {
    storage.delete(path);
  }

  private record StoredFile(Storage storage, String location) implements InputFile, OutputFile {
    @Override
    public long getLength() {
      return storage
          .status(location)
          .orElseThrow(() -> new NotFoundException("%s does not exist", location))
          .size();
    }

    @Override
    public SeekableInputStream newStream() {
      return new InMemoryInputFile(location, storage.read(location)).newStream();
    }

    @Override
    public boolean exists() {
      return storage.status(location).isPresent();
    }

    /** Iceberg's names are unique, and a conditional put could collide with its own retry. */
    @Override
    public PositionOutputStream create() {
      return createOrOverwrite();
    }

    @Override
    public PositionOutputStream createOrOverwrite() {
      return new PutOnClose(content -> storage.replace(location, content));
    }

    @Override
    public InputFile toInputFile() {
      return this;
    }
  }

  private static final class PutOnClose extends PositionOutputStream {
    private final ByteArrayOutputStream content = new ByteArrayOutputStream();
    private final Consumer<byte[]> put;
    private boolean stored;

    PutOnClose(Consumer<byte[]> put) {
      this.put = put;
    }

    @Override
    public long getPos() {
      return content.size();
    }

    @Override
    public void write(int value) {
      content.write(value);
    }

    @Override
    public void write(byte[] bytes, int offset, int length) {
      content.write(bytes, offset, length);
    }

    @Override
    public void close() {
      if (!stored) {
        put.accept(content.toByteArray());
        stored = true;
      }
    }
  }
}
