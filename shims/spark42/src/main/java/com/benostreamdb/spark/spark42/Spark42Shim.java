package com.benostreamdb.spark.spark42;

import com.benostreamdb.spark.spark41.Spark41Shim;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.iceberg.types.EdgeAlgorithm;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.FunctionIdentifier;
import org.apache.spark.sql.catalyst.analysis.NamedRelation;
import org.apache.spark.sql.catalyst.plans.logical.AppendData;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.connector.catalog.CatalogManager;
import org.apache.spark.sql.connector.catalog.CatalogPlugin;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.GeographyType;
import org.apache.spark.sql.types.GeometryType;
import scala.Option;

/** Spark 4.2, which adds spatial types, and 4.3, whose nanosecond timestamps go by name. */
public class Spark42Shim extends Spark41Shim {
  private static final Pattern NANOSECONDS = Pattern.compile("timestamp_(ltz|ntz)\\([789]\\)");

  /** The same source as on 4.0, but {@code CatalogManager} is now an interface. */
  @Override
  public Optional<CatalogPlugin> catalog(SparkSession session, String name) {
    CatalogManager catalogs = session.sessionState().catalogManager();
    return catalogs.isCatalogRegistered(name)
        ? Optional.of(catalogs.catalog(name))
        : Optional.empty();
  }

  @Override
  public FunctionIdentifier temporaryFunction(String name) {
    return new FunctionIdentifier(name, Option.apply("session"), Option.apply("system"));
  }

  @Override
  public Optional<Type> toIceberg(DataType type) {
    if (type instanceof GeometryType geometry && !geometry.isMixedSrid()) {
      return Optional.of(Types.GeometryType.of(geometry.crs()));
    }
    if (type instanceof GeographyType geography && !geography.isMixedSrid()) {
      return Optional.of(Types.GeographyType.of(geography.crs()));
    }
    Matcher nanoseconds = NANOSECONDS.matcher(type.typeName());
    if (nanoseconds.matches()) {
      return Optional.of(
          nanoseconds.group(1).equals("ltz")
              ? Types.TimestampNanoType.withZone()
              : Types.TimestampNanoType.withoutZone());
    }
    return super.toIceberg(type);
  }

  @Override
  public Optional<DataType> toSpark(Type type) {
    if (type instanceof Types.GeometryType geometry) {
      return Optional.of(
          GeometryType.apply(
              Objects.requireNonNullElse(geometry.crs(), Types.GeometryType.DEFAULT_CRS)));
    }
    if (type instanceof Types.GeographyType geography
        && (geography.algorithm() == null || geography.algorithm() == EdgeAlgorithm.SPHERICAL)) {
      return Optional.of(
          GeographyType.apply(
              Objects.requireNonNullElse(geography.crs(), Types.GeographyType.DEFAULT_CRS)));
    }
    if (type instanceof Types.TimestampNanoType nanos
        && !org.apache.spark.package$.MODULE$.SPARK_VERSION().startsWith("4.2.")) {
      return Optional.of(
          DataType.fromJson(
              nanos.shouldAdjustToUTC() ? "\"timestamp_ltz(9)\"" : "\"timestamp_ntz(9)\""));
    }
    return super.toSpark(type);
  }

  @Override
  public int srid(Type type) {
    DataType spatial = toSpark(type).orElseThrow();
    return spatial instanceof GeometryType geometry
        ? geometry.srid()
        : ((GeographyType) spatial).srid();
  }

  @Override
  public void extend(SparkSessionExtensions extensions) {
    super.extend(extensions);
    extensions.injectPostHocResolutionRule(session -> new NearestByJoins());
  }

  @Override
  public LogicalPlan appendByName(NamedRelation table, LogicalPlan rows) {
    return AppendData.byName(
        table, rows, AppendData.byName$default$3(), /* withSchemaEvolution= */ false);
  }

  /** The same source as on 4.1, but the logged time has another class. */
  @Override
  public Optional<Long> batchTime(SparkSession session, UUID query, long batchId) {
    var stream = session.sharedState().activeStreamingQueries().get(query);
    if (stream == null) {
      return Optional.empty();
    }
    var logged = stream.offsetLog().offsetSeqMetadataForBatchId(batchId);
    return logged.isEmpty() ? Optional.empty() : Optional.of(logged.get().batchTimestampMs());
  }
}
