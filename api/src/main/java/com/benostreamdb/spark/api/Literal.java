package com.benostreamdb.spark.api;

import java.io.Serializable;
import java.math.BigInteger;
import java.util.HexFormat;

/** A value of the type of the column that it is compared with. */
public sealed interface Literal extends Serializable {
  /**
   * An integer, a boolean as 0 or 1, an unscaled decimal, or a date or time in its column's unit.
   */
  record Whole(BigInteger value) implements Literal {
    public static Whole of(long value) {
      return new Whole(BigInteger.valueOf(value));
    }
  }

  /** The bits of a double, since JSON has no NaN. */
  record Real(long bits) implements Literal {
    public static Real of(double value) {
      return new Real(Double.doubleToLongBits(value));
    }

    public double toDouble() {
      return Double.longBitsToDouble(bits);
    }
  }

  /** A binary value, or text as UTF-8. */
  record Bytes(String hex) implements Literal {
    public static Bytes of(byte[] value) {
      return new Bytes(HexFormat.of().formatHex(value));
    }

    public byte[] toArray() {
      return HexFormat.of().parseHex(hex);
    }
  }
}
