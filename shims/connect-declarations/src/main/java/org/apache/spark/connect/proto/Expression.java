package org.apache.spark.connect.proto;

import java.io.IOException;
import org.sparkproject.connect.protobuf.CodedInputStream;

public abstract class Expression {
  public static native Expression parseFrom(CodedInputStream input) throws IOException;
}
