// The FROM clause.
#include <algorithm>
#include <charconv>
#include <limits>

#include "common/strings.h"
#include "sql/grammar.h"

namespace skep::sql {
namespace {

// A size such as 100M, which the lexer takes for a word.
int64_t ReadByteCount(Cursor& in) {
  const std::string& word = in.Peek().key;
  const size_t unit = word.empty() ? std::string::npos : std::string_view("BKMG").find(word.back());
  int64_t count = 0;
  if (unit == std::string::npos ||
      std::from_chars(word.data(), &word.back(), count) != std::from_chars_result{&word.back()} ||
      count > (std::numeric_limits<int64_t>::max() >> (10 * unit))) {
    in.Fail("BUCKET, a count of ROWS, a PERCENT or a size");
  }
  in.Next();
  return count << (10 * unit);
}

TableSample ReadSample(Cursor& in) {
  TableSample sample{.position = in.position()};
  in.Expect("(");
  if (in.Accept("BUCKET")) {
    sample.bucket = in.Integer();
    in.Expect("OUT OF");
    sample.buckets = in.Integer();
    if (in.Accept("ON")) sample.on = in.List(ReadExpression);
  } else if (in.Peek().kind != TokenKind::kNumber) {
    sample.kind = TableSample::Kind::kBytes;
    sample.amount = ReadByteCount(in);
  } else if (in.At("PERCENT", 1)) {
    sample.kind = TableSample::Kind::kPercent;
    const std::string& number = in.Peek().text;
    const auto parsed =
        std::from_chars(number.data(), number.data() + number.size(), sample.percent);
    if (parsed.ec != std::errc() || sample.percent > 100) in.Fail("a percentage from 0 to 100");
    in.Next();
    in.Next();
  } else {
    sample.kind = TableSample::Kind::kRows;
    sample.amount = in.Integer();
    in.Expect("ROWS");
  }
  in.Expect(")");
  return sample;
}

// table_changes('name or path', start [, end])
TableRelation ReadChanges(Cursor& in) {
  TableRelation table{.name = {.position = in.position()}};
  const std::string text = in.String();
  if (text.find('/') != std::string::npos && text.find('`') == std::string::npos) {
    table.name = {
        .position = table.name.position, .database = "delta", .name = ToLower(text), .path = text};
  } else {
    try {
      Cursor name(text, DoubleQuotes::kString);
      const SourcePosition position = table.name.position;
      table.name = ReadTableName(name);
      table.name.position = position;
      name.ExpectEnd();
    } catch (const Error&) {
      throw Error(ErrorCode::kSyntax, "'{}' is not the name of a table", text)
          .At(table.name.position);
    }
  }
  in.Expect(",");
  table.changes.push_back(ReadExpression(in));
  if (in.Accept(",")) table.changes.push_back(ReadExpression(in));
  in.Expect(")");
  if (const auto alias = AcceptAlias(in)) table.alias = alias->name;
  return table;
}

TableRelation ReadTable(Cursor& in) {
  if (in.At("TABLE_CHANGES (") && !in.At("=", 3) && in.Accept("TABLE_CHANGES ("))
    return ReadChanges(in);
  if (in.At("(", 1) && in.Peek(2).kind != TokenKind::kString && in.AtName()) {
    in.Refuse(fmt::format("the table function {} in FROM", in.Peek().text));
  }
  TableRelation table{.name = ReadTableName(in)};
  if (in.At("(")) table.properties = ReadProperties(in);
  AcceptTimeTravel(in, table);
  if (in.Accept("TABLESAMPLE")) table.sample = ReadSample(in);
  if (!table.version_as_of && !table.timestamp_as_of) AcceptTimeTravel(in, table);
  if (in.At("(", 1)) return table;  // an argument of a table function
  if (const auto alias = AcceptAlias(in)) table.alias = alias->name;
  return table;
}

Identifier ReadAlias(Cursor& in) {
  std::optional<Identifier> alias = AcceptAlias(in);
  if (!alias) in.Fail("an alias");
  return *std::move(alias);
}

SubqueryRelation ReadAliasedQuery(Cursor& in) {
  SubqueryRelation relation{.query = ReadSubquery(in), .alias = ReadAlias(in).name};
  if (in.At("(")) relation.columns = ReadNames(in);
  return relation;
}

RelationPtr ReadSource(Cursor& in);

// The names before the arguments mean nothing.
FunctionRelation ReadTableFunction(Cursor& in) {
  FunctionRelation call{.name = in.Name()};
  in.Expect("( ON");
  call.input = ReadSource(in);
  ReadPartitioning(in, call.partitioning);
  if (!in.At(")")) {
    call.arguments = in.List([](Cursor& argument) {
      argument.Name();
      argument.Expect("(");
      ExpressionPtr value = ReadExpression(argument);
      argument.Expect(")");
      return value;
    });
  }
  in.Expect(")");
  if (const auto alias = AcceptAlias(in)) call.alias = alias->name;
  return call;
}

RelationPtr ReadSource(Cursor& in) {
  const Cursor::Level level(in);
  const SourcePosition position = in.position();
  RelationPtr source;
  if (in.Accept("TABLE") || AtSubquery(in)) {
    source = MakeRelation(in, position, ReadAliasedQuery(in));
  } else if (in.Accept("(")) {
    source = ReadFrom(in);
    in.Expect(")");
  } else if (in.AtName() && in.At("( ON", 1)) {
    source = MakeRelation(in, position, ReadTableFunction(in));
  } else {
    source = MakeRelation(in, position, ReadTable(in));
  }
  return ReadLateralViews(in, std::move(source));
}

std::optional<JoinKind> AcceptJoin(Cursor& in) {
  static constexpr std::pair<std::string_view, JoinKind> kPrefixes[] = {
      {"INNER", JoinKind::kInner},        {"CROSS", JoinKind::kCross},
      {"LEFT SEMI", JoinKind::kLeftSemi}, {"LEFT ANTI", JoinKind::kLeftAnti},
      {"ANTI", JoinKind::kLeftAnti},      {"LEFT OUTER", JoinKind::kLeft},
      {"LEFT", JoinKind::kLeft},          {"RIGHT OUTER", JoinKind::kRight},
      {"RIGHT", JoinKind::kRight},        {"FULL OUTER", JoinKind::kFull},
      {"FULL", JoinKind::kFull}};
  if (in.Accept(",")) return JoinKind::kCross;
  if (in.Accept("JOIN")) return JoinKind::kInner;
  for (const auto& [prefix, kind] : kPrefixes) {
    if (!in.Accept(prefix)) continue;
    in.Expect("JOIN");
    return kind;
  }
  return std::nullopt;
}

// MAP or REDUCE, as in FROM t MAP a USING 'script'. Hive reserves both words.
bool AtScript(const Cursor& in) {
  return in.AtAny({"MAP", "REDUCE"}) && (in.AtName(1) || in.AtAny({"*", "CAST"}, 1));
}

// TABLE(VALUES ...) as a call that makes its rows.
ExpressionPtr ReadLateralValues(Cursor& in) {
  const SourcePosition position = in.position();
  in.Expect("( VALUES");
  std::vector<ExpressionPtr> rows;
  for (auto& row : ReadValues(in).rows) rows.push_back(MakeCall(in, position, "struct", row));
  in.Expect(")");
  return MakeCall(in, position, "inline", {MakeCall(in, position, "array", std::move(rows))});
}

}  // namespace

RelationPtr MakeRelation(Cursor& in, SourcePosition position, decltype(Relation::node) node) {
  in.Grow();
  return std::make_shared<const Relation>(Relation{.position = position, .node = std::move(node)});
}

TableName ReadTableName(Cursor& in) {
  TableName table{.position = in.position()};
  const Token* last = &in.Peek();
  table.name = in.Name().name;
  while (table.catalog.empty() && in.Accept(".")) {
    last = &in.Peek();
    table.catalog = std::exchange(table.database, table.name);
    table.name = in.FieldName().name;
  }
  static constexpr std::string_view kPathPrefixes[] = {"delta", "orc", "parquet",
                                                       "avro",  "csv", "json"};
  if (std::ranges::count(kPathPrefixes, table.database) > 0 &&
      last->text.find_first_of("/.") != std::string::npos) {
    table.path = last->text;
  }
  return table;
}

void AcceptTimeTravel(Cursor& in, TableRelation& table) {
  if (in.AcceptAny({"VERSION AS OF", "FOR VERSION AS OF", "FOR SYSTEM_VERSION AS OF"})) {
    table.version_as_of = ReadExpression(in);
  } else if (in.AcceptAny({"TIMESTAMP AS OF", "FOR TIMESTAMP AS OF", "FOR SYSTEM_TIME AS OF"})) {
    table.timestamp_as_of = ReadExpression(in);
  }
}

std::optional<Identifier> AcceptAlias(Cursor& in) {
  if (in.Accept("AS")) return in.Name();
  const bool starts_clause =
      in.At("BY", 1) || in.AtAny({"QUALIFY", "ANTI JOIN"}) || AtScript(in) ||
      (in.AtAny({"LIMIT", "OFFSET"}) && (in.Peek(1).kind == TokenKind::kNumber || in.At("?", 1)));
  if (!in.AtName() || starts_clause) return std::nullopt;
  return in.Name();
}

RelationPtr ReadLateralViews(Cursor& in, RelationPtr input) {
  while (true) {
    const SourcePosition position = in.position();
    if (!in.AcceptAny({"LATERAL", ", LATERAL"})) return input;
    LateralViewRelation view{.input = std::move(input)};
    if (in.Accept("TABLE")) {
      view.call = ReadLateralValues(in);
      view.alias = ReadAlias(in).name;
      if (in.At("(")) view.columns = ReadNames(in);
    } else {
      in.Expect("VIEW");
      view.outer = in.Accept("OUTER");
      if (!in.AtAny({"(", "."}, 1)) in.Fail("a call of a table-generating function");
      view.call = ReadPrimary(in);
      view.alias = in.Name().name;
      if (in.Accept("AS")) {
        do {
          view.columns.push_back(in.Name());
        } while (in.AtName(1) && in.Accept(","));
      }
    }
    input = MakeRelation(in, position, std::move(view));
  }
}

RelationPtr ReadFrom(Cursor& in) {
  if (in.Accept("UNIQUEJOIN")) return ReadUniqueJoin(in);
  // The search for an order of joins on one key grows with about the fifth power of their number.
  constexpr int kMostJoins = 255;
  RelationPtr left = ReadSource(in);
  for (int joins = 1;; ++joins) {
    const SourcePosition position = in.position();
    const std::optional<JoinKind> kind = AcceptJoin(in);
    if (!kind) return left;
    if (joins > kMostJoins) {
      throw Error(ErrorCode::kLimitExceeded, "A FROM clause has more than {} joins", kMostJoins)
          .At(position);
    }
    JoinRelation join{.kind = *kind, .left = std::move(left), .right = ReadSource(in)};
    if (in.Accept("ON")) {
      join.condition = ReadExpression(in);
    } else if (in.At("USING (")) {
      in.Next();
      join.using_columns = ReadNames(in);
    }
    left = ReadLateralViews(in, MakeRelation(in, position, std::move(join)));
  }
}

}  // namespace skep::sql
