package com.benostreamdb.spark.config;

import java.util.Collection;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import org.jspecify.annotations.Nullable;

/** Refuses a name that is not among the valid ones, and lists those. */
public final class KnownNames {
  private KnownNames() {}

  public static IllegalArgumentException unknown(
      String kind, @Nullable String name, Collection<String> valid) {
    return new IllegalArgumentException(
        "Unknown "
            + kind
            + " '"
            + name
            + "'. "
            + (valid.isEmpty()
                ? "There are none: leave it out"
                : "Use one of: " + String.join(", ", valid)));
  }

  /** Checks the options of a read or write, among which Spark passes some of its own. */
  public static void checkOptions(
      String kind,
      CaseInsensitiveStringMap options,
      List<Setting<?>> settings,
      List<String> others) {
    List<String> valid =
        Stream.concat(settings.stream().map(Setting::optionName), others.stream()).toList();
    for (String name : options.keySet()) {
      boolean sparksOwn = name.equals("path") || name.equals("paths") || name.startsWith("__");
      if (!sparksOwn
          && valid.stream().noneMatch(name::equalsIgnoreCase)
          && settings.stream().map(Setting::key).noneMatch(name::equals)) {
        throw unknown(kind, name, valid);
      }
    }
  }
}
