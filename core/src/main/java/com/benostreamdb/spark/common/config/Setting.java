package com.benostreamdb.spark.common.config;

import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeSet;
import java.util.function.Function;
import org.apache.spark.network.util.JavaUtils;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import org.jspecify.annotations.Nullable;

/**
 * A named value that users set, with its default and its valid range.
 *
 * @param defaultText the default as a user would type it, or empty if it stands for no value
 */
public record Setting<T>(
    String key,
    T defaultValue,
    String defaultText,
    String expected,
    Function<String, Optional<T>> parser) {
  public static Setting<Boolean> flag(String key, boolean defaultValue) {
    return choice(key, defaultValue, Map.of("true", true, "false", false));
  }

  public static <T> Setting<T> choice(String key, T defaultValue, Map<String, T> choices) {
    return new Setting<>(
        key,
        defaultValue,
        choices.entrySet().stream()
            .filter(choice -> choice.getValue().equals(defaultValue))
            .map(Map.Entry::getKey)
            .min(String::compareTo)
            .orElse(""),
        "one of " + String.join(", ", new TreeSet<>(choices.keySet())),
        text -> Optional.ofNullable(choices.get(text.toLowerCase(Locale.ROOT))));
  }

  public static Setting<Integer> count(String key, int defaultValue, int least, int most) {
    return ranged(
        key,
        defaultValue,
        "a whole number from " + least + " to " + most,
        Integer::valueOf,
        n -> least <= n && n <= most);
  }

  public static Setting<Double> share(String key, double defaultValue, double least, double most) {
    return ranged(
        key,
        defaultValue,
        "a number from " + least + " to " + most,
        Double::valueOf,
        n -> least <= n && n <= most);
  }

  public static Setting<Long> whole(String key) {
    return ranged(key, 0L, "a whole number", Long::valueOf, n -> true);
  }

  public static Setting<Long> atLeast(String key, long defaultValue, long least) {
    return ranged(
        key, defaultValue, "a whole number from " + least, Long::valueOf, n -> n >= least);
  }

  /** Unless it is given a default, it is 0 when unset. */
  public static Setting<Long> bytes(String key) {
    return ranged(
        key, 0L, "a size such as 4096, 64m or 2g", JavaUtils::byteStringAsBytes, n -> n > 0);
  }

  public static Setting<Long> millis(String key) {
    return ranged(
        key, 0L, "a duration such as 30s, 15min or 2h", JavaUtils::timeStringAsMs, n -> n >= 0);
  }

  private static <T> Setting<T> ranged(
      String key,
      T defaultValue,
      String expected,
      Function<String, T> parser,
      java.util.function.Predicate<T> inRange) {
    return new Setting<>(
        key,
        defaultValue,
        inRange.test(defaultValue) ? String.valueOf(defaultValue) : "",
        expected,
        text -> {
          try {
            return Optional.of(parser.apply(text)).filter(inRange);
          } catch (NumberFormatException e) {
            return Optional.empty();
          }
        });
  }

  public Setting<T> byDefault(String text) {
    return new Setting<>(key, parse(text), text, expected, parser);
  }

  public Setting<T> named(String other) {
    return new Setting<>(other, defaultValue, defaultText, expected, parser);
  }

  public Setting<T> expecting(String valid) {
    return new Setting<>(key, defaultValue, defaultText, valid, parser);
  }

  public T parse(@Nullable String text) {
    return text == null ? defaultValue : parse(text, key);
  }

  private T parse(String text, String name) {
    return parser
        .apply(text.strip())
        .orElseThrow(
            () ->
                new IllegalArgumentException(
                    "'" + text + "' is not valid for " + name + ". Use " + expected));
  }

  public T from(Map<String, String> values) {
    return parse(values.get(key));
  }

  /** The value in the active Spark session. */
  public T current() {
    return parse(SQLConf.get().getConfString(key, null));
  }

  /** The value of an option given by its last word or its full key, else the session's. */
  public T fromOptionsOrSession(CaseInsensitiveStringMap options) {
    String name = options.containsKey(optionName()) ? optionName() : key;
    String text = options.get(name);
    return text == null ? current() : parse(text, name);
  }

  public String optionName() {
    return key.substring(key.lastIndexOf('.') + 1);
  }
}
