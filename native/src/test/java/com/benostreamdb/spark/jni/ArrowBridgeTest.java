package com.benostreamdb.spark.jni;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.benostreamdb.spark.api.Column;
import com.benostreamdb.spark.api.ColumnType;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.arrow.c.ArrowArray;
import org.apache.arrow.c.Data;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.BitVector;
import org.apache.arrow.vector.VarCharVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.complex.ListVector;
import org.apache.arrow.vector.complex.StructVector;
import org.apache.arrow.vector.complex.impl.UnionListWriter;
import org.apache.arrow.vector.types.pojo.Schema;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Our two halves of the C Data Interface, each against Arrow's own other half. */
class ArrowBridgeTest {
  private static final Schema LAYOUT =
      ArrowLayout.of(
          List.of(
              new Column(1, "flag", true, ColumnType.Primitive.BOOLEAN),
              new Column(
                  2,
                  "outer",
                  true,
                  new ColumnType.Struct(
                      List.of(new Column(3, "text", true, ColumnType.Primitive.STRING)))),
              new Column(
                  4,
                  "vector",
                  true,
                  new ColumnType.ListOf(
                      new Column(5, "element", true, ColumnType.Primitive.FLOAT)))));

  private final BufferAllocator allocator = new RootAllocator();

  @BeforeEach
  void link() {
    NativeLibrary.link();
  }

  /** Closing fails if any buffer has leaked. */
  @AfterEach
  void closeAllocator() {
    allocator.close();
  }

  private VectorSchemaRoot sample(int rows) {
    VectorSchemaRoot batch = VectorSchemaRoot.create(LAYOUT, allocator);
    batch.allocateNew();
    StructVector outer = (StructVector) batch.getVector(1);
    UnionListWriter vectors = ((ListVector) batch.getVector(2)).getWriter();
    for (int row = 0; row < rows; row++) {
      if (row % 3 != 1) {
        ((BitVector) batch.getVector(0)).setSafe(row, row % 2);
        outer.setIndexDefined(row);
        ((VarCharVector) outer.getChildByOrdinal(0))
            .setSafe(row, "é".repeat(row % 4).getBytes(UTF_8));
        vectors.setPosition(row);
        vectors.startList();
        for (int element = 0; element < row % 5; element++) {
          vectors.writeFloat4((float) row + element);
        }
        vectors.endList();
      }
    }
    batch.setRowCount(rows);
    return batch;
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 9, 5000})
  void importsWhatArrowExports(int rows) {
    AtomicInteger releases = new AtomicInteger();
    try (VectorSchemaRoot source = sample(rows);
        ArrowArray array = ArrowArray.allocateNew(allocator)) {
      Data.exportVectorSchemaRoot(allocator, source, null, array);
      try (VectorSchemaRoot copy = VectorSchemaRoot.create(LAYOUT, allocator)) {
        copy.setRowCount(
            ArrowImport.load(
                array.memoryAddress(),
                copy.getFieldVectors(),
                allocator,
                () -> {
                  releases.incrementAndGet();
                  array.release();
                }));
        assertThat(copy.contentToTSVString()).isEqualTo(source.contentToTSVString());
      }
    }
    assertThat(releases).hasValue(1);
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 9, 5000})
  void exportsWhatArrowImports(int rows) {
    try (VectorSchemaRoot source = sample(rows);
        ArrowExport loan = new ArrowExport(source, allocator, NativeCalls.loanReleaseCallback());
        VectorSchemaRoot copy = VectorSchemaRoot.create(LAYOUT, allocator)) {
      Data.importIntoVectorSchemaRoot(allocator, ArrowArray.wrap(loan.address()), copy, null);
      assertThat(copy.contentToTSVString()).isEqualTo(source.contentToTSVString());
    }
  }

  @Test
  void refusesASlicedArrayAndReleasesIt() {
    try (VectorSchemaRoot source = sample(9);
        ArrowArray array = ArrowArray.allocateNew(allocator);
        VectorSchemaRoot copy = VectorSchemaRoot.create(LAYOUT, allocator)) {
      Data.exportVectorSchemaRoot(allocator, source, null, array);
      ArrowArray.Snapshot sliced = array.snapshot();
      sliced.offset = 1;
      array.save(sliced);
      assertThatThrownBy(
              () ->
                  ArrowImport.load(
                      array.memoryAddress(), copy.getFieldVectors(), allocator, array::release))
          .hasMessageContaining("offset 1");
    }
  }
}
