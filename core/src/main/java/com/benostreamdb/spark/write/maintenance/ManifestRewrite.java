package com.benostreamdb.spark.write.maintenance;

import com.benostreamdb.spark.common.config.KnownNames;
import com.benostreamdb.spark.common.config.Setting;
import com.benostreamdb.spark.source.LiveFile;
import com.benostreamdb.spark.source.iceberg.IcebergSnapshot;
import com.benostreamdb.spark.write.IcebergWriter;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.RewriteManifests;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.types.Comparators;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.PropertyUtil;

/** Merges the data manifests of one partitioning, each with a range of its partitions. */
public final class ManifestRewrite {
  public record Result(int rewritten, int added) {}

  private ManifestRewrite() {}

  /** {@code sortBy} names the partition fields to order by, or none for all. */
  public static Result run(IcebergSnapshot table, PartitionSpec spec, List<String> sortBy) {
    List<String> fields = spec.fields().stream().map(PartitionField::name).toList();
    for (String name : sortBy) {
      if (!fields.contains(name)) {
        throw KnownNames.unknown("partition field", name, fields);
      }
    }
    Snapshot snapshot = table.snapshot();
    List<ManifestFile> manifests =
        snapshot == null
            ? List.of()
            : snapshot.dataManifests(table.asStored().io()).stream()
                .filter(manifest -> manifest.partitionSpecId() == spec.specId())
                .toList();
    long targetBytes =
        Setting.bytes(TableProperties.MANIFEST_TARGET_SIZE_BYTES)
            .byDefault("8m")
            .from(table.properties());
    long count = 1 + (manifests.stream().mapToLong(ManifestFile::length).sum() - 1) / targetBytes;
    if (manifests.isEmpty() || (manifests.size() == 1 && count == 1)) {
      return new Result(0, 0);
    }
    Comparator<StructLike> order = orderOf(spec, sortBy.isEmpty() ? fields : sortBy);
    List<StructLike> partitions =
        count == 1
            ? List.of()
            : table.files().stream()
                .map(LiveFile::data)
                .filter(file -> file.specId() == spec.specId())
                .map(DataFile::partition)
                .sorted(order)
                .toList();
    RewriteManifests rewrite =
        new IcebergWriter(table)
            .rewriteManifests()
            .rewriteIf(manifest -> manifest.partitionSpecId() == spec.specId())
            .clusterBy(
                file ->
                    Math.max(0, Collections.binarySearch(partitions, file.partition(), order))
                        * count
                        / Math.max(1, partitions.size()));
    Map<String, String> summary = rewrite.apply().summary();
    rewrite.commit();
    return new Result(
        PropertyUtil.propertyAsInt(summary, SnapshotSummary.REPLACED_MANIFESTS_COUNT, 0),
        PropertyUtil.propertyAsInt(summary, SnapshotSummary.CREATED_MANIFESTS_COUNT, 0));
  }

  private static Comparator<StructLike> orderOf(PartitionSpec spec, List<String> names) {
    Comparator<StructLike> order = Comparator.comparingInt(partition -> 0);
    for (String name : names) {
      Types.NestedField field = spec.partitionType().field(name);
      int at = spec.partitionType().fields().indexOf(field);
      order =
          order.thenComparing(
              partition -> partition.get(at, Object.class),
              Comparator.nullsFirst(Comparators.<Object>forType(field.type().asPrimitiveType())));
    }
    return order;
  }
}
