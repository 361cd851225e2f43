package skep.spark;

import java.util.Map;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.catalog.TableProvider;
import org.apache.spark.sql.connector.expressions.Transform;
import org.apache.spark.sql.sources.DataSourceRegister;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

/**
 * The format HiveAcid, which gives each scan and each write a Python data source of its own.
 *
 * <p>Spark 4.1 keeps one for all queries on a DataFrame, and with it the filters that were pushed
 * last: after {@code df.filter(x).count()}, {@code df.count()} would count only the rows of x.
 */
public final class HiveAcidProvider implements TableProvider, DataSourceRegister {
  @Override
  public String shortName() {
    return "HiveAcid";
  }

  @Override
  public boolean supportsExternalMetadata() {
    return true;
  }

  @Override
  public StructType inferSchema(CaseInsensitiveStringMap options) {
    return PythonSource.create().inferSchema(PythonSource.options(options));
  }

  @Override
  public Table getTable(StructType schema, Transform[] partitioning, Map<String, String> options) {
    return new HiveAcidTable(schema, partitioning, options);
  }
}
