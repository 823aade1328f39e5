package com.benostreamdb.spark.connect;

import com.benostreamdb.spark.connect.v1.Call;
import com.benostreamdb.spark.connect.v1.Integers;
import com.benostreamdb.spark.connect.v1.Numbers;
import com.benostreamdb.spark.connect.v1.Options;
import com.benostreamdb.spark.connect.v1.Texts;
import com.google.protobuf.Any;
import com.google.protobuf.ByteString;
import java.util.Arrays;
import java.util.List;
import java.util.Map;

/**
 * Packs a message for the plugins in a JVM client of Spark Connect. It takes and gives bytes, since
 * each version of that client relocates protobuf in its own way. An empty parameter name means the
 * next position.
 */
public final class BenoStreamCall {
  private final Call.Builder call;

  public BenoStreamCall(String name) {
    call = Call.newBuilder().setName(name);
  }

  /** Takes {@code dataFrame.plan().getRoot().toByteArray()}. */
  public BenoStreamCall relation(String parameter, byte[] relation) {
    call.addArgumentsBuilder().setName(parameter).setRelation(ByteString.copyFrom(relation));
    return this;
  }

  /** Takes a serialized {@code spark.connect.Expression}. */
  public BenoStreamCall expression(String parameter, byte[] expression) {
    call.addArgumentsBuilder().setName(parameter).setExpression(ByteString.copyFrom(expression));
    return this;
  }

  public BenoStreamCall text(String parameter, String text) {
    call.addArgumentsBuilder().setName(parameter).setText(text);
    return this;
  }

  public BenoStreamCall integer(String parameter, long integer) {
    call.addArgumentsBuilder().setName(parameter).setInteger(integer);
    return this;
  }

  public BenoStreamCall number(String parameter, double number) {
    call.addArgumentsBuilder().setName(parameter).setNumber(number);
    return this;
  }

  public BenoStreamCall flag(String parameter, boolean flag) {
    call.addArgumentsBuilder().setName(parameter).setFlag(flag);
    return this;
  }

  public BenoStreamCall texts(String parameter, String... texts) {
    call.addArgumentsBuilder()
        .setName(parameter)
        .setTexts(Texts.newBuilder().addAllValues(List.of(texts)));
    return this;
  }

  public BenoStreamCall integers(String parameter, long... integers) {
    call.addArgumentsBuilder()
        .setName(parameter)
        .setIntegers(Integers.newBuilder().addAllValues(Arrays.stream(integers).boxed().toList()));
    return this;
  }

  public BenoStreamCall numbers(String parameter, double... numbers) {
    call.addArgumentsBuilder()
        .setName(parameter)
        .setNumbers(Numbers.newBuilder().addAllValues(Arrays.stream(numbers).boxed().toList()));
    return this;
  }

  public BenoStreamCall options(Map<String, String> options) {
    call.addArgumentsBuilder()
        .setName("options")
        .setOptions(Options.newBuilder().putAllValues(options));
    return this;
  }

  /** A serialized {@code Any}, for the {@code extension} of a relation, expression or command. */
  public byte[] pack() {
    return Any.pack(call.build()).toByteArray();
  }
}
