// Precedence and escapes follow Hive's IdentifiersParser.g and BaseSemanticAnalyzer.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "sql/parse.h"
#include "sql/script.h"

namespace skep::sql {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::string Tree(const Expression& node) {
  if (node.kind == ExpressionKind::kLiteral) return node.text.empty() ? "null" : node.text;
  if (node.kind == ExpressionKind::kName) return node.name;
  std::string text = "(" + (node.type ? node.type->ToString() : node.name);
  if (node.subquery) text += "query";
  for (const ExpressionPtr& child : node.children) text += " " + Tree(*child);
  return text + ")";
}

std::string Tree(std::string_view text) { return Tree(*ParseExpression(text)); }

Error Failure(std::string_view text) {
  try {
    ParseStatement(text);
  } catch (const Error& error) {
    return error;
  }
  return {ErrorCode::kInternal, "it parsed"};
}

std::string Repeat(std::string_view text, int count) {
  std::string out;
  for (int i = 0; i < count; ++i) out += text;
  return out;
}

std::vector<std::string> Split(std::string_view script, size_t piece = std::string_view::npos) {
  ScriptSplitter splitter;
  std::vector<std::string> statements;
  const auto add = [&](const ScriptStatement& found) {
    statements.push_back(fmt::format("{}:{}", found.line, found.text));
  };
  for (; !script.empty(); script.remove_prefix(std::min(piece, script.size()))) {
    splitter.Append(script.substr(0, piece));
    while (const auto statement = splitter.Next()) add(*statement);
  }
  if (const auto last = splitter.Finish()) add(*last);
  return statements;
}

TEST(Parser, FollowsHivesPrecedence) {
  EXPECT_EQ(Tree("a + b * c ^ d"), "(+ a (* b (^ c d)))");
  EXPECT_EQ(Tree("a | b & c || d - e"), "(| a (& b (concat c (- d e))))");
  EXPECT_EQ(Tree("a = b < c"), "(= a (< b c))");
  EXPECT_EQ(Tree("NOT a = b IS NULL"), "(not (isnull (= a b)))");
  EXPECT_EQ(Tree("a OR b AND c AND d OR e"), "(or a (and b c d) e)");
  EXPECT_EQ(Tree("a NOT BETWEEN 1 AND 2 AND b"), "(and (not (between a 1 2)) b)");
  EXPECT_EQ(Tree("-a.b[0]"), "(negative (index (b a) 0))");
  EXPECT_EQ(Tree("a IS DISTINCT FROM b != c"), "(<> (not (<=> a b)) c)");
}

TEST(Parser, TurnsSpecialSyntaxIntoCalls) {
  EXPECT_EQ(Tree("TRIM(LEADING 'x' FROM s)"), "(ltrim s x)");
  EXPECT_EQ(Tree("TRIM(leading)"), "(trim leading)");
  EXPECT_EQ(Tree("SUBSTRING(s FROM 1 FOR 2)"), "(substring s 1 2)");
  EXPECT_EQ(Tree("EXTRACT(WEEK FROM FLOOR(t TO HOUR))"), "(weekofyear (floor_hour t))");
  EXPECT_EQ(Tree("d + 2 DAYS - INTERVAL '1-2' YEAR TO MONTH"),
            "(- (+ d (day 2)) (year to month 1-2))");
  EXPECT_EQ(Tree("int(x)"), "(int x)");
  EXPECT_EQ(Tree("(a, b) IN ((1, 2))"), "(in (struct a b) (struct 1 2))");
}

TEST(Parser, TellsSubqueriesFromOtherParentheses) {
  EXPECT_EQ(Tree("((SELECT 1) + 1)"), "(+ (query) 1)");
  EXPECT_EQ(Tree("((SELECT 1) UNION (SELECT 2))"), "(query)");
  EXPECT_EQ(Tree("a IN ((SELECT 1), 2)"), "(in a (query) 2)");
  const QueryPtr query = ParseQuery("SELECT * FROM ((SELECT 1) a JOIN b)");
  EXPECT_TRUE(std::holds_alternative<JoinRelation>(std::get<Select>(query->body).from->node));
}

TEST(Parser, ReadsLiterals) {
  EXPECT_EQ(Tree(R"('a\tb\101\d\%' "\uD83D\uDE00")"), "a\tbAd\\%\U0001F600");
  EXPECT_EQ(Tree("_UTF-8 0xC3A9"), "é");
  EXPECT_EQ(ParseExpression("1e3")->literal, LiteralKind::kDouble);
  EXPECT_EQ(ParseExpression("1e3bd")->literal, LiteralKind::kDecimal);
  EXPECT_EQ(ParseExpression("1st")->kind, ExpressionKind::kName);
  EXPECT_EQ(ParseType("MAP<STRING, ARRAY<STRUCT<A: DEC(5)>>>").ToString(),
            "map<string,array<struct<A:decimal(5,0)>>>");
}

TEST(Parser, KeepsLongChainsFlat) {
  EXPECT_EQ(ParseExpression("a" + Repeat(" OR a", 50'000))->children.size(), 50'001);
  const QueryPtr query = ParseQuery("SELECT 1" + Repeat(" UNION ALL SELECT 1 FROM a, b", 5'000));
  EXPECT_EQ(std::get<SetOperation>(query->body).inputs.size(), 5'001);
}

TEST(Parser, RefusesEveryKindOfDeepNesting) {
  constexpr int kCount = 20'000;
  for (const std::string& text :
       {"SELECT " + Repeat("(", kCount), "SELECT " + Repeat("NOT ", kCount) + "a",
        "SELECT " + Repeat("- ", kCount) + "a", "SELECT a" + Repeat(" + a", kCount),
        "SELECT a" + Repeat(".a", kCount), "SELECT " + Repeat("CASE WHEN ", kCount),
        "SELECT " + Repeat("a[", kCount), "SELECT 1 FROM a" + Repeat(" JOIN a", kCount),
        "SELECT 1" + Repeat(" UNION SELECT 1 EXCEPT SELECT 1", kCount),
        "CREATE TABLE t (a " + Repeat("ARRAY<", kCount),
        Repeat("SELECT (", 10) + "1" + Repeat(")" + Repeat(" + 1", 300), 10)}) {
    EXPECT_EQ(Failure(text).code(), ErrorCode::kLimitExceeded) << text.substr(0, 40);
  }
}

TEST(Parser, SaysWhereAndWhatWasMeant) {
  const Error error = Failure("SELECT 'é',\n  'é' FORM t");
  EXPECT_THAT(error.what(), HasSubstr("Did you mean 'FROM'?"));
  EXPECT_EQ(error.position().value_or(SourcePosition()).line, 2);
  EXPECT_EQ(error.position().value_or(SourcePosition()).column, 7);
  EXPECT_THAT(Failure("SELCT 1").what(), HasSubstr("'SELECT'"));
  EXPECT_THAT(Failure("SELECT * FROM t WHRE a = 1").what(), HasSubstr("'WHERE'"));
  EXPECT_THAT(Failure("CREATE TABLE t (a STRNG)").what(), HasSubstr("'STRING'"));
  EXPECT_THAT(Failure("SELECT ${x}").what(), HasSubstr("${x} is not set"));
  EXPECT_EQ(Failure("LOCK TABLE t SHARED").code(), ErrorCode::kUnsupported);
}

TEST(Parser, ReadsBackWhatItQuotes) {
  EXPECT_TRUE(rc::check([](const std::string& text) {
    RC_ASSERT(ParseExpression(QuoteString(text))->text == text);
    RC_PRE(!text.empty());
    RC_ASSERT(ParseExpression(QuoteIdentifier(text))->text == text);
  }));
}

TEST(Parser, BlamesTheTextForAnyCutOfAStatement) {
  const std::string text =
      "WITH w (x) AS (VALUES (1)) FROM d.t TABLESAMPLE (1K) a LATERAL VIEW explode(b) l AS c "
      "INSERT INTO t PARTITION (p = -1.5e3, q) SELECT CAST(`x` AS MAP<INT, CHAR(1)>), /* c */ "
      "sum('\\u12') OVER (ORDER BY (a DESC, b) ROWS 1 PRECEDING) GROUP BY a GROUPING SETS ((), a)";
  EXPECT_STREQ(Failure(text).what(), "it parsed");
  for (size_t size = 0; size < text.size(); ++size) {
    const Error error = Failure(text.substr(0, size));
    if (error.code() == ErrorCode::kInternal) continue;
    EXPECT_LE(error.position().value_or(SourcePosition{.offset = 9999}).offset, size);
  }
}

TEST(Script, EndsStatementsOnlyAtRealSemicolons) {
  EXPECT_THAT(Split("-- it's;\nSELECT ';\\';', `;` /* ; */;;\n\nSELECT 2 -- ;"),
              ElementsAre("2:SELECT ';\\';', `;` /* ; */", "4:SELECT 2 -- ;"));
  EXPECT_THAT(Split("SET a=it's;\nSET b=/x/*/y\\;z;\nSET c=';';"),
              ElementsAre("1:SET a=it's", "2:SET b=/x/*/y;z", "3:SET c=';'"));
  EXPECT_THAT(Split("/* open; SELECT 1;"), ElementsAre("1:/*"));
}

TEST(Script, DoesNotDependOnHowTheTextArrives) {
  EXPECT_TRUE(rc::check([] {
    const auto word = rc::gen::element<std::string>("SET ", "a", ";", "'", "\"", "`", "\\", "\n",
                                                    "-", "/", "*", " ");
    std::string script;
    for (const auto& piece : *rc::gen::container<std::vector<std::string>>(word)) script += piece;
    RC_ASSERT(Split(script, *rc::gen::inRange<size_t>(1, 4)) == Split(script));
  }));
}

}  // namespace
}  // namespace skep::sql
