import com.google.gson.Gson;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.metastore.api.FieldSchema;
import org.apache.hadoop.hive.ql.processors.CommandProcessor;
import org.apache.hadoop.hive.ql.processors.CommandProcessorFactory;
import org.apache.hadoop.hive.ql.IDriver;
import org.apache.hadoop.hive.ql.session.SessionState;

/**
 * One Hive session, with its metastore on Derby and Tez in local mode. Each line of standard input
 * is a statement as a JSON string. Each is answered by one line of JSON, with either the types and
 * the rows as the hive program prints them, or an error. Settings are Java system properties.
 */
public final class EmbeddedHive {
  public static void main(String[] arguments) throws Exception {
    PrintStream answers = new PrintStream(System.out, true, StandardCharsets.UTF_8);
    System.setOut(System.err);
    // Only HiveServer2 may apply a LIMIT outside a Tez task.
    HiveConf.setLoadHiveServer2Config(true);
    HiveConf conf = new HiveConf();
    System.getProperties().forEach((key, value) -> conf.set((String) key, (String) value));
    SessionState.start(conf);
    Gson gson = new Gson();
    var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line = input.readLine(); line != null; line = input.readLine()) {
      Object answer;
      try {
        answer = run(gson.fromJson(line, String.class), conf);
      } catch (Exception | AssertionError | LinkageError error) {
        error.printStackTrace();
        answer = Map.of("error", error.toString());
      }
      answers.println(gson.toJson(answer));
    }
    // Hive leaves threads running.
    Runtime.getRuntime().halt(0);
  }

  private static Object run(String statement, HiveConf conf) throws Exception {
    String[] words = statement.trim().split("\\s+");
    List<String> types = new ArrayList<>();
    List<String> rows = new ArrayList<>();
    try (CommandProcessor processor = CommandProcessorFactory.get(words, conf)) {
      if (processor instanceof IDriver driver) {
        driver.run(statement);
        if (driver.getSchema() != null && driver.getSchema().isSetFieldSchemas()) {
          for (FieldSchema column : driver.getSchema().getFieldSchemas()) {
            types.add(column.getType());
          }
        }
        for (List<String> some = new ArrayList<>(); driver.getResults(some); some.clear()) {
          rows.addAll(some);
        }
      } else {
        processor.run(statement.trim().substring(words[0].length()).trim());
      }
    }
    return Map.of("types", types, "rows", rows);
  }
}
