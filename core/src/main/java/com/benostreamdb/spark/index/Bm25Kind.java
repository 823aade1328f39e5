package com.benostreamdb.spark.index;

import com.benostreamdb.spark.api.FileSlice;
import com.benostreamdb.spark.api.SegmentSpec;
import com.benostreamdb.spark.api.Tokenizer;
import com.benostreamdb.spark.config.NativeMemory;
import com.benostreamdb.spark.config.SessionSettings;
import com.benostreamdb.spark.config.Setting;
import com.benostreamdb.spark.iceberg.TableContexts;
import com.benostreamdb.spark.types.TableField;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.spark.sql.types.StringType;

/** Defines and plans {@code bm25} indexes. */
public final class Bm25Kind implements EngineKind {
  public static final Setting<Tokenizer> TOKENIZER =
      Setting.choice(
          "tokenizer",
          Tokenizer.DEFAULT,
          Arrays.stream(Tokenizer.values())
              .collect(Collectors.toMap(Bm25Kind::nameOf, tokenizer -> tokenizer)));
  static final String ALGORITHM = "bm25";

  /** Only sizes the segments, since longer texts are written in several runs. */
  private static final int BYTES_PER_ROW = 256;

  Bm25Kind() {}

  public static boolean serves(Index index, int fieldId) {
    return index.algorithm().equals(ALGORITHM) && index.fieldIds().contains(fieldId);
  }

  public static Tokenizer tokenizerOf(Index index) {
    return TOKENIZER.from(index.options());
  }

  public static String nameOf(Tokenizer tokenizer) {
    return tokenizer.name().toLowerCase(Locale.ROOT);
  }

  @Override
  public Map<String, String> settle(List<TableField> columns, Map<String, String> options) {
    TableField column = EngineKind.onlyColumn(ALGORITHM, columns);
    if (!(column.sparkType() instanceof StringType)) {
      throw new IllegalArgumentException(
          "A bm25 index needs a text column, and "
              + column.name()
              + " is "
              + column.sparkType().sql()
              + ". Index a STRING column");
    }
    IndexKind.checkOptions(ALGORITHM, options, List.of(TOKENIZER.key()));
    return Map.of(TOKENIZER.key(), nameOf(TOKENIZER.from(options)));
  }

  @Override
  public EngineKind.BuildPlan plan(
      Index index, List<TableField> columns, List<FileSlice> rows, TableContexts contexts) {
    return new EngineKind.BuildPlan(
        new SegmentSpec.Bm25(
            columns.get(0).ref(),
            tokenizerOf(index),
            NativeMemory.forTask(SessionSettings.BUILD_MEMORY)),
        BYTES_PER_ROW,
        Map.of());
  }
}
