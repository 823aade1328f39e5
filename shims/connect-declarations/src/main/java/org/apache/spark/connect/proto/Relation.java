package org.apache.spark.connect.proto;

import java.io.IOException;
import org.sparkproject.connect.protobuf.CodedInputStream;

public abstract class Relation {
  public static native Relation parseFrom(CodedInputStream input) throws IOException;
}
