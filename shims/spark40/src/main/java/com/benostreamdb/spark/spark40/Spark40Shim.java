package com.benostreamdb.spark.spark40;

import org.apache.iceberg.types.Type;
import org.apache.spark.sql.catalyst.expressions.Expression;
import scala.jdk.javaapi.CollectionConverters;

/** Spark 4.0, which adds variants and collations. */
public class Spark40Shim implements SparkShim {
  @Override
  public Expression applyFunction(ScalarFunction<?> function, List<Expression> arguments) {
    return new ApplyFunctionExpression(function, CollectionConverters.asScala(arguments).toList());
  }

  @Override
  public Optional<CatalogPlugin> catalog(SparkSession session, String name) {
    CatalogManager catalogs = session.sessionState().catalogManager();
    return catalogs.isCatalogRegistered(name) ? Optional.of(catalogs.catalog(name)) : Optional.empty();
  }

  @Override
  public Optional<Type> toIceberg(DataType type) {
    return type instanceof VariantType ? Optional.of(Types.VariantType.get()) : Optional.empty();
  }

  @Override
  public Optional<DataType> toSpark(Type type) {
    return type.isVariantType() ? Optional.of(DataTypes.VariantType) : Optional.empty();
  }

  @Override
  public boolean isPlainText(DataType type) {
    return type instanceof StringType text && text.collationId() == CollationFactory.UTF8_BINARY_COLLATION_ID;
  }
}
