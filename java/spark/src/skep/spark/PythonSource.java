package skep.spark;

import java.util.Collections;
import java.util.Map;
import java.util.TreeMap;
import org.apache.spark.SparkContext;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.catalog.TableProvider;
import org.apache.spark.sql.connector.expressions.Transform;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

/** The data source in skepdb/spark/source.py, and what it needs to know that Python is not told. */
final class PythonSource {
  private static final String PROVIDER =
      "org.apache.spark.sql.execution.datasources.v2.python.PythonDataSourceV2";

  private PythonSource() {}

  static TableProvider create() {
    try {
      Class<? extends TableProvider> type = Class.forName(PROVIDER).asSubclass(TableProvider.class);
      TableProvider source = type.getConstructor().newInstance();
      type.getMethod("setShortName", String.class).invoke(source, "skep_hive_acid");
      return source;
    } catch (ReflectiveOperationException error) {
      throw new UnsupportedOperationException("HiveAcid needs Spark 4.1", error);
    }
  }

  static Table table(StructType schema) {
    return create().getTable(schema, new Transform[0], Collections.emptyMap());
  }

  /** The user's options, and those that describe the calling thread's query. */
  static CaseInsensitiveStringMap options(Map<String, String> given) {
    SQLConf session = SQLConf.get();
    SparkContext context = SparkContext.getOrCreate();
    Map<String, String> all = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    all.put("partitionOverwriteMode",
        session.getConfString("spark.sql.sources.partitionOverwriteMode"));
    all.putAll(given);
    all.put("spark.zone", session.sessionLocalTimeZone());
    all.put("spark.execution", context.getLocalProperty("spark.sql.execution.id"));
    all.put("spark.stream", context.getLocalProperty("sql.streaming.queryId"));
    all.put("spark.batch", context.getLocalProperty("streaming.sql.batchId"));
    all.values().removeIf(value -> value == null);
    return new CaseInsensitiveStringMap(all);
  }
}
