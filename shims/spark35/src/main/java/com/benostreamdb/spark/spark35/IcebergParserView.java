package com.benostreamdb.spark.spark35;

import java.util.Arrays;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.parser.ParserInterface;
import org.codehaus.commons.compiler.CompileException;
import org.codehaus.janino.SimpleCompiler;

/**
 * Lets our parser pass for Iceberg's, which it wraps. Before 1.10, Iceberg parses a sort order only
 * if the session's outermost parser has its interface. A dynamic proxy would hide Spark's checked
 * exceptions, so the subclass is compiled, by the compiler that Spark uses.
 */
final class IcebergParserView {
  private static final String SOURCE =
      """
      public class View extends %1$s implements %2$s {
        private final %2$s iceberg;
        public View(%3$s session, %4$s parser) { super(session, parser); iceberg = (%2$s) parser; }
        public java.util.List parseSortOrder(String order) throws org.apache.spark.sql.AnalysisException {
          return iceberg.parseSortOrder(order);
        }
      }
      """;

  private IcebergParserView() {}

  static ParserInterface around(SparkSession session, ParserInterface parser) {
    Class<?> extended =
        Arrays.stream(parser.getClass().getInterfaces())
            .filter(type -> type.getName().endsWith(".iceberg.spark.ExtendedParser"))
            .findFirst()
            .orElse(null);
    if (extended == null) {
      return new CallParser(session, parser);
    }
    try {
      SimpleCompiler compiler = new SimpleCompiler();
      compiler.setParentClassLoader(seeingBoth(extended));
      compiler.cook(
          SOURCE.formatted(
              CallParser.class.getName(),
              extended.getName(),
              SparkSession.class.getName(),
              ParserInterface.class.getName()));
      return compiler
          .getClassLoader()
          .loadClass("View")
          .asSubclass(ParserInterface.class)
          .getConstructor(SparkSession.class, ParserInterface.class)
          .newInstance(session, parser);
    } catch (CompileException | ReflectiveOperationException e) {
      // An Iceberg with another interface is a newer one, and finds its parser inside ours.
      return new CallParser(session, parser);
    }
  }

  /** One jar may be on the driver's class path, and the other given with --jars. */
  private static ClassLoader seeingBoth(Class<?> extended) {
    return new ClassLoader(CallParser.class.getClassLoader()) {
      @Override
      protected Class<?> findClass(String name) throws ClassNotFoundException {
        return extended.getClassLoader().loadClass(name);
      }
    };
  }
}
