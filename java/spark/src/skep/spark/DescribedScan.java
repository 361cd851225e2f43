package skep.spark;

import java.util.Arrays;
import org.apache.spark.sql.connector.metric.CustomMetric;
import org.apache.spark.sql.connector.read.Batch;
import org.apache.spark.sql.connector.read.Scan;
import org.apache.spark.sql.sources.Filter;
import org.apache.spark.sql.types.StructType;

/** A Python scan whose line in a plan shows the filters that it took. */
final class DescribedScan implements Scan {
  private final Scan python;
  private final Filter[] pushed;

  DescribedScan(Scan python, Filter[] pushed) {
    this.python = python;
    this.pushed = pushed;
  }

  @Override
  public String description() {
    return "PushedFilters: " + Arrays.toString(pushed);
  }

  @Override
  public StructType readSchema() {
    return python.readSchema();
  }

  @Override
  public Batch toBatch() {
    return python.toBatch();
  }

  @Override
  public CustomMetric[] supportedCustomMetrics() {
    return python.supportedCustomMetrics();
  }

  @Override
  public ColumnarSupportMode columnarSupportMode() {
    return python.columnarSupportMode();
  }
}
