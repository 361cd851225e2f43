package skep.spark;

import java.util.EnumSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import org.apache.spark.sql.connector.catalog.SupportsRead;
import org.apache.spark.sql.connector.catalog.SupportsWrite;
import org.apache.spark.sql.connector.catalog.TableCapability;
import org.apache.spark.sql.connector.expressions.Transform;
import org.apache.spark.sql.connector.read.ScanBuilder;
import org.apache.spark.sql.connector.write.LogicalWriteInfo;
import org.apache.spark.sql.connector.write.WriteBuilder;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

final class HiveAcidTable implements SupportsRead, SupportsWrite {
  private final StructType schema;
  private final Transform[] partitioning;
  private final Map<String, String> options = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);

  HiveAcidTable(StructType schema, Transform[] partitioning, Map<String, String> options) {
    this.schema = schema;
    this.partitioning = partitioning;
    this.options.putAll(options);
  }

  @Override
  public String name() {
    return "HiveAcid " + options.getOrDefault("table", "");
  }

  @Override
  public StructType schema() {
    return schema;
  }

  @Override
  public Transform[] partitioning() {
    return partitioning;
  }

  @Override
  public Set<TableCapability> capabilities() {
    return EnumSet.of(TableCapability.BATCH_READ, TableCapability.BATCH_WRITE,
        TableCapability.STREAMING_WRITE, TableCapability.TRUNCATE);
  }

  @Override
  public ScanBuilder newScanBuilder(CaseInsensitiveStringMap given) {
    return new HiveAcidScanBuilder(schema, PythonSource.options(with(given)));
  }

  @Override
  public WriteBuilder newWriteBuilder(LogicalWriteInfo info) {
    Map<String, String> all = with(info.options());
    // A stream's Python writer is made once to write a batch, and once more to commit it.
    all.put("spark.write", UUID.randomUUID().toString());
    CaseInsensitiveStringMap described = PythonSource.options(all);
    return ((SupportsWrite) PythonSource.table(info.schema()))
        .newWriteBuilder(new LogicalWriteInfo() {
          @Override
          public CaseInsensitiveStringMap options() {
            return described;
          }

          @Override
          public String queryId() {
            return info.queryId();
          }

          @Override
          public StructType schema() {
            return info.schema();
          }
        });
  }

  private Map<String, String> with(Map<String, String> given) {
    Map<String, String> all = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    all.putAll(options);
    all.putAll(given);
    return all;
  }
}
