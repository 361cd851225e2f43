// The entry points, and the statements that are too small for a file of their own.
#include "sql/parse.h"

#include "sql/command.h"
#include "sql/grammar.h"
#include "sql/parameter.h"

namespace skep::sql {
namespace {

Statement ReadStatement(Cursor& in);

LoadData ReadLoad(Cursor& in) {
  in.Expect("DATA");
  LoadData load{.local = in.Accept("LOCAL")};
  in.Expect("INPATH");
  load.path = in.String();
  load.overwrite = in.Accept("OVERWRITE");
  in.Expect("INTO TABLE");
  load.table = ReadTableName(in);
  load.partition = AcceptPartition(in);
  if (in.Accept("INPUTFORMAT")) {
    load.input_format = in.String();
    in.Expect("SERDE");
    load.serde = in.String();
  }
  return load;
}

Truncate ReadTruncate(Cursor& in) {
  in.Accept("TABLE");
  Truncate truncate{.table = ReadTableName(in), .partition = AcceptPartition(in)};
  if (in.Accept("COLUMNS")) truncate.columns = ReadNames(in);
  truncate.force = in.Accept("FORCE");
  return truncate;
}

Export ReadExport(Cursor& in) {
  in.Expect("TABLE");
  Export statement{.table = ReadTableName(in), .partition = AcceptPartition(in)};
  in.Expect("TO");
  statement.path = in.String();
  if (in.At("FOR")) in.Refuse("EXPORT FOR REPLICATION");
  return statement;
}

Import ReadImport(Cursor& in) {
  Import statement{.external = in.Accept("EXTERNAL")};
  if (statement.external || in.At("TABLE")) {
    in.Expect("TABLE");
    statement.table = ReadTableName(in);
    statement.partition = AcceptPartition(in);
  }
  in.Expect("FROM");
  statement.path = in.String();
  statement.location = AcceptStringAfter(in, "LOCATION");
  return statement;
}

RepairTable ReadRepair(Cursor& in) {
  RepairTable repair{.repair = in.Accept("REPAIR")};
  in.Expect("TABLE");
  repair.name = ReadTableName(in);
  repair.partition = AcceptPartition(in);
  if (in.Accept("DROP PARTITIONS")) {
    repair.add = false;
    repair.drop = true;
  } else if (!in.Accept("ADD PARTITIONS")) {
    repair.drop = in.Accept("SYNC PARTITIONS");
  }
  if (in.At("(")) repair.partition = ReadPartitionValues(in, /*comparisons=*/true);
  return repair;
}

AnalyzeTable ReadAnalyze(Cursor& in) {
  in.Expect("TABLE");
  AnalyzeTable analyze{.name = ReadTableName(in), .partition = AcceptPartition(in)};
  if (in.At("CACHE METADATA")) in.Refuse("ANALYZE TABLE CACHE METADATA");
  in.Expect("COMPUTE STATISTICS");
  analyze.no_scan = in.Accept("NOSCAN");
  analyze.for_columns = !analyze.no_scan && in.Accept("FOR COLUMNS");
  if (analyze.for_columns && in.AtName()) analyze.columns = in.List(ReadName);
  return analyze;
}

Explain ReadExplain(Cursor& in) {
  Explain explain;
  while (true) {
    if (in.At("ANALYZE") && !in.At("TABLE", 1)) {
      in.Next();
      explain.analyze = true;
    } else if (in.AtAny({"DEPENDENCY", "AUTHORIZATION", "LOCKS", "AST", "DDL", "REWRITE"})) {
      in.Refuse("EXPLAIN " + in.Peek().key);
    } else if (!in.AcceptAny({"EXTENDED", "FORMATTED", "LOGICAL", "CBO", "COST", "JOINCOST",
                              "VECTORIZATION", "ONLY", "SUMMARY", "OPERATOR", "EXPRESSION",
                              "DETAIL", "DEBUG", "REOPTIMIZATION"})) {
      break;  // The options choose among views of Hive's own plans; Skep has one.
    }
  }
  if (in.At("EXPLAIN")) in.Fail("a statement to explain");
  explain.statement = std::make_shared<const Statement>(ReadStatement(in));
  return explain;
}

TransactionControl ReadTransactionControl(Cursor& in) {
  using Action = TransactionControl::Action;
  TransactionControl control;
  if (in.Accept("START")) {
    in.Expect("TRANSACTION");
  } else {
    if (in.At("COMMIT")) control.action = Action::kCommit;
    if (in.At("ROLLBACK")) control.action = Action::kRollback;
    in.Next();
    in.AcceptAny({"WORK", "TRANSACTION"});
  }
  while (control.action == Action::kBegin) {
    if (in.Accept("READ ONLY")) {
      control.read_only = true;
    } else if (in.Accept("ISOLATION LEVEL")) {
      if (!in.Accept("SNAPSHOT")) in.Refuse("an isolation level other than SNAPSHOT");
    } else if (!in.AcceptAny({"READ WRITE", ","})) {
      break;
    }
  }
  return control;
}

Statement ReadAnyStatement(Cursor& in) {
  if (in.AtAny({"SELECT", "WITH", "FROM", "INSERT", "VALUES", "(", "MAP", "REDUCE"}) ||
      AtRowChange(in)) {
    return ReadQueryOrInsert(in);
  }
  if (auto statement = AcceptMaintenance(in)) return *std::move(statement);
  if (in.Accept("CREATE")) return ReadCreate(in);
  if (in.Accept("DROP")) return ReadDrop(in);
  if (in.Accept("ALTER")) return ReadAlter(in);
  if (in.Accept("SHOW")) return ReadShow(in);
  if (in.AcceptAny({"DESCRIBE", "DESC"})) return ReadDescribe(in);
  if (in.Accept("USE")) {
    if (in.At(".", 1)) in.Accept("HIVE .");
    return {.node = Use{in.Name()}};
  }
  if (in.Accept("LOAD")) return {.node = ReadLoad(in)};
  if (in.Accept("TRUNCATE")) return {.node = ReadTruncate(in)};
  if (in.Accept("EXPORT")) return {.node = ReadExport(in)};
  if (in.Accept("IMPORT")) return {.node = ReadImport(in)};
  if (in.Accept("MSCK")) return {.node = ReadRepair(in)};
  if (in.Accept("ANALYZE")) return {.node = ReadAnalyze(in)};
  if (in.Accept("RELOAD")) {
    in.AcceptAny({"FUNCTION", "FUNCTIONS"});
    return {.node = ReloadFunctions{}};
  }
  if (in.Accept("EXPLAIN")) return {.node = ReadExplain(in)};
  if (in.AtAny({"BEGIN", "START", "COMMIT", "ROLLBACK"}))
    return {.node = ReadTransactionControl(in)};
  if (in.AtAny({"LOCK", "UNLOCK", "GRANT", "REVOKE", "REPL", "KILL", "PREPARE", "EXECUTE",
                "COMPILE", "SAVEPOINT"})) {
    in.Refuse(fmt::format("the {} statement", in.Peek().key));
  }
  // None of these is next; trying them makes them candidates for a misspelt word.
  in.AcceptAny({"SELECT", "WITH", "FROM", "INSERT", "VALUES"});
  in.Fail("a statement");
}

Statement ReadStatement(Cursor& in) {
  const SourcePosition position = in.position();
  Statement statement = ReadAnyStatement(in);
  statement.position = position;
  return statement;
}

template <typename Result>
Result ReadWhole(std::string_view text, Result (*read)(Cursor&),
                 DoubleQuotes quotes = DoubleQuotes::kString,
                 std::span<const Parameter> parameters = {}) {
  Cursor in(text, quotes, parameters);
  Result result = read(in);
  in.ExpectEnd();
  return result;
}

}  // namespace

Statement ParseStatement(std::string_view text, DoubleQuotes quotes,
                         std::span<const Parameter> parameters) {
  if (auto command = ParseCommand(text)) {
    if (parameters.empty()) return *std::move(command);
    throw Error(ErrorCode::kSyntax, "A command such as SET takes no parameters");
  }
  const auto read = [](Cursor& in) {
    Statement statement = ReadStatement(in);
    statement.properties = std::move(in.properties_read);
    return statement;
  };
  return ReadWhole(text, +read, quotes, parameters);
}

QueryPtr ParseQuery(std::string_view text) { return ReadWhole(text, ReadQuery); }
TableName ParseTableName(std::string_view text) { return ReadWhole(text, ReadTableName); }
ExpressionPtr ParseExpression(std::string_view text) { return ReadWhole(text, ReadExpression); }
Type ParseType(std::string_view text) { return ReadWhole(text, ReadType); }

}  // namespace skep::sql
