package skep.spark;

import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import org.apache.spark.sql.connector.catalog.SupportsRead;
import org.apache.spark.sql.connector.read.Scan;
import org.apache.spark.sql.connector.read.SupportsPushDownFilters;
import org.apache.spark.sql.connector.read.SupportsPushDownRequiredColumns;
import org.apache.spark.sql.sources.Filter;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

/** Asks Python for only the columns that the query uses. Spark checks the filters again. */
final class HiveAcidScanBuilder
    implements SupportsPushDownFilters, SupportsPushDownRequiredColumns {
  private final CaseInsensitiveStringMap options;
  private StructField[] columns;
  private Filter[] filters = {};

  HiveAcidScanBuilder(StructType schema, CaseInsensitiveStringMap options) {
    this.columns = schema.fields();
    this.options = options;
  }

  @Override
  public Filter[] pushFilters(Filter[] offered) {
    filters = offered;
    return offered;
  }

  @Override
  public Filter[] pushedFilters() {
    return filters;
  }

  @Override
  public void pruneColumns(StructType required) {
    List<String> names = Arrays.asList(required.fieldNames());
    if (names.isEmpty()) {
      // A batch needs a column to carry its count of rows.
      Comparator<StructField> width = Comparator.comparingInt(c -> c.dataType().defaultSize());
      columns = new StructField[] {Collections.min(Arrays.asList(columns), width)};
    } else {
      columns =
          Arrays.stream(columns).filter(c -> names.contains(c.name())).toArray(StructField[] ::new);
    }
  }

  @Override
  public Scan build() {
    SupportsRead table = (SupportsRead) PythonSource.table(new StructType(columns));
    SupportsPushDownFilters python = (SupportsPushDownFilters) table.newScanBuilder(options);
    python.pushFilters(filters);
    return new DescribedScan(python.build(), python.pushedFilters());
  }
}
