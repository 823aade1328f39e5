package org.sparkproject.connect.protobuf;

public abstract class CodedInputStream {
  public static native CodedInputStream newInstance(byte[] bytes);

  public abstract int setRecursionLimit(int limit);
}
