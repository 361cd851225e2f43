// SHOW and DESCRIBE.
#include "common/strings.h"
#include "sql/grammar.h"

namespace skep::sql {
namespace {

std::optional<Identifier> AcceptDatabase(Cursor& in) {
  if (!in.AcceptAny({"FROM", "IN"})) return std::nullopt;
  return in.Name();
}

std::optional<std::string> AcceptPattern(Cursor& in) {
  if (!in.Accept("LIKE") && !in.AtString() && !in.AtName()) return std::nullopt;
  return in.AtString() ? in.String() : in.Name().name;
}

ShowTables ReadTables(Cursor& in, ShowTables show) {
  show.database = AcceptDatabase(in);
  if (!show.only && in.Accept("WHERE")) {
    if (!EqualsIgnoreCase(in.Peek().text, "table_type")) in.Fail("table_type");
    in.Next();
    in.Expect("=");
    show.table_type = in.String();
  } else {
    show.pattern = AcceptPattern(in);
  }
  return show;
}

ShowTableStatus ReadTableStatus(Cursor& in) {
  ShowTableStatus show{.database = AcceptDatabase(in)};
  if (!in.At("LIKE")) in.Fail("LIKE");
  show.pattern = AcceptPattern(in).value_or("");
  show.partition = AcceptPartition(in);
  return show;
}

ShowColumns ReadShowColumns(Cursor& in, bool sorted) {
  if (!in.AcceptAny({"FROM", "IN"})) in.Fail("FROM or IN");
  ShowColumns show{.table = ReadTableName(in), .sorted = sorted};
  if (show.table.database.empty()) {
    if (const auto database = AcceptDatabase(in)) show.table.database = database->name;
  }
  show.pattern = AcceptPattern(in);
  return show;
}

ShowPartitions ReadPartitions(Cursor& in) {
  ShowPartitions show{.table = ReadTableName(in), .partition = AcceptPartition(in)};
  if (in.Accept("WHERE")) show.where = ReadExpression(in);
  if (in.Accept("ORDER BY")) show.order_by = ReadSortKeys(in);
  if (in.Accept("LIMIT")) show.limit = in.Integer();
  return show;
}

ShowProperties ReadShowProperties(Cursor& in) {
  ShowProperties show{.table = ReadTableName(in)};
  if (in.Accept("(")) {
    show.key = in.String();
    in.Expect(")");
  }
  return show;
}

Identifier ReadColumnStep(Cursor& in) {
  const SourcePosition position = in.position();
  if (!in.Accept("$")) return in.FieldName();
  const std::string name = in.FieldName().name;
  in.Expect("$");
  return {.name = "$" + name + "$", .position = position};
}

// Operators are functions too: DESCRIBE FUNCTION <=>.
DescribeFunction ReadFunction(Cursor& in) {
  DescribeFunction describe{.extended = in.Accept("EXTENDED")};
  if (in.Peek().kind == TokenKind::kEnd) in.Fail("a function's name");
  const Token& token = in.Next();
  describe.name = {.name = ToLower(token.text), .position = token.position};
  if (in.Accept(".")) describe.name.name += "." + in.FieldName().name;
  return describe;
}

}  // namespace

Statement ReadShow(Cursor& in) {
  if (in.AcceptAny({"DATABASES", "SCHEMAS"})) return {.node = ShowDatabases{AcceptPattern(in)}};
  if (in.Accept("TABLES")) return {.node = ReadTables(in, {})};
  if (in.Accept("EXTENDED TABLES")) return {.node = ReadTables(in, {.extended = true})};
  if (in.Accept("VIEWS")) return {.node = ReadTables(in, {.only = ObjectKind::kView})};
  if (in.Accept("MATERIALIZED VIEWS")) {
    return {.node = ReadTables(in, {.only = ObjectKind::kMaterializedView})};
  }
  if (in.Accept("TABLE EXTENDED")) return {.node = ReadTableStatus(in)};
  if (in.Accept("COLUMNS")) return {.node = ReadShowColumns(in, /*sorted=*/false)};
  if (in.Accept("SORTED COLUMNS")) return {.node = ReadShowColumns(in, /*sorted=*/true)};
  if (in.Accept("PARTITIONS")) return {.node = ReadPartitions(in)};
  if (in.Accept("TBLPROPERTIES")) return {.node = ReadShowProperties(in)};
  if (in.Accept("CREATE TABLE")) return {.node = ShowCreateTable{ReadTableName(in)}};
  if (in.AcceptAny({"CREATE DATABASE", "CREATE SCHEMA"})) {
    return {.node = ShowCreateDatabase{in.Name()}};
  }
  if (in.Accept("FUNCTIONS")) return {.node = ShowFunctions{AcceptPattern(in)}};
  if (in.AtAny({"CONF", "GRANT", "ROLE", "ROLES", "CURRENT", "PRINCIPALS", "CONNECTORS", "CATALOGS",
                "RESOURCE", "INDEX", "INDEXES"})) {
    in.Refuse("SHOW " + in.Peek().key);
  }
  in.Fail("what to show, such as DATABASES, TABLES or PARTITIONS,");
}

Statement ReadDescribe(Cursor& in) {
  if (in.AcceptAny({"DATABASE", "SCHEMA"})) {
    const bool extended = in.Accept("EXTENDED");
    return {.node = DescribeDatabase{.name = in.Name(), .extended = extended}};
  }
  if (in.Accept("FUNCTION")) return {.node = ReadFunction(in)};
  DescribeTable describe;
  if (in.Accept("EXTENDED")) {
    describe.style = DescribeTable::Style::kExtended;
  } else if (in.Accept("FORMATTED")) {
    describe.style = DescribeTable::Style::kFormatted;
  }
  describe.table = ReadTableName(in);
  describe.partition = AcceptPartition(in);
  if (in.AtName()) {
    do {
      describe.column.push_back(ReadColumnStep(in));
    } while (in.Accept("."));
  }
  return {.node = std::move(describe)};
}

}  // namespace skep::sql
