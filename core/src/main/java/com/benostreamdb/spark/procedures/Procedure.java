package com.benostreamdb.spark.procedures;

import static java.util.stream.Collectors.joining;

import com.benostreamdb.spark.types.SparkValues;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.connector.catalog.TableCatalog;
import org.apache.spark.sql.types.StructType;

/** A stored procedure. It is defined once, here, and each shim adapts it to its Spark. */
public abstract class Procedure {
  private final String name;
  private final String description;
  private final List<Parameter> parameters;
  private final StructType resultSchema;

  Procedure(String name, String description, List<Parameter> parameters, StructType resultSchema) {
    this.name = name;
    this.description = description;
    this.parameters = parameters;
    this.resultSchema = resultSchema;
  }

  public String name() {
    return name;
  }

  public String description() {
    return description + ": " + signature();
  }

  public StructType resultSchema() {
    return resultSchema;
  }

  /** The parameter that each argument supplies. A positional argument has no name. */
  public List<Parameter> match(List<Optional<String>> argumentNames) {
    List<Parameter> supplied = new ArrayList<>();
    boolean sawName = false;
    for (Optional<String> argumentName : argumentNames) {
      if (argumentName.isEmpty() && (sawName || supplied.size() == parameters.size())) {
        throw misuse(
            sawName ? "A positional argument follows a named one" : "There are too many arguments");
      }
      sawName = argumentName.isPresent();
      Parameter parameter =
          argumentName.map(this::parameterNamed).orElseGet(() -> parameters.get(supplied.size()));
      if (supplied.contains(parameter)) {
        throw misuse("The argument " + parameter.name() + " is given twice");
      }
      supplied.add(parameter);
    }
    for (Parameter parameter : parameters) {
      if (parameter.required() && !supplied.contains(parameter)) {
        throw misuse("The argument " + parameter.name() + " is missing");
      }
    }
    return supplied;
  }

  /** Runs the procedure with one value for each supplied parameter. */
  public List<InternalRow> call(
      TableCatalog catalog, List<Parameter> supplied, InternalRow values) {
    return SparkValues.internalRows(resultSchema, run(new Arguments(catalog, supplied, values)));
  }

  public IllegalArgumentException misuse(String problem) {
    return new IllegalArgumentException(problem + ". Use " + signature());
  }

  abstract List<Row> run(Arguments arguments);

  private String signature() {
    return name
        + parameters.stream()
            .map(
                parameter -> parameter.required() ? parameter.name() : "[" + parameter.name() + "]")
            .collect(joining(", ", "(", ")"));
  }

  private Parameter parameterNamed(String argumentName) {
    return parameters.stream()
        .filter(parameter -> parameter.name().equalsIgnoreCase(argumentName))
        .findFirst()
        .orElseThrow(() -> misuse("There is no parameter " + argumentName));
  }
}
