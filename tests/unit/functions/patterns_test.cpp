// The fast matchers against plain ones, and the pattern readers against arbitrary patterns.
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <string>
#include <vector>

#include "common/error.h"
#include "functions/java/decimal_format.h"
#include "functions/java/formatter.h"
#include "functions/text/like_pattern.h"
#include "functions/time/sql_date_format.h"
#include "types/calendar.h"
#include "types/date_pattern.h"
#include "types/find_bytes.h"
#include "types/regex.h"

namespace skep {
namespace {

constexpr int kTrials = 2000;

// Up to `most` of the pieces, so that matches and near misses are common.
std::string Joined(const std::vector<std::string>& pieces, int most) {
  std::string text;
  for (int left = *rc::gen::resize(100, rc::gen::inRange(0, most + 1)); left > 0; --left) {
    text += *rc::gen::elementOf(pieces);
  }
  return text;
}

template <typename Property>
void Check(Property property) {
  const rc::detail::TestParams parameters{.seed = 1, .maxSuccess = kTrials};
  const auto result = rc::detail::checkTestable(property, rc::detail::TestMetadata(), parameters);
  std::ostringstream message;
  rc::detail::printResultMessage(result, message);
  EXPECT_TRUE(result.template is<rc::detail::SuccessResult>()) << message.str();
}

TEST(FindBytes, AgreesWithTheStandardLibrary) {
  Check([] {
    const std::string text = Joined({"a", "a", "b", "\xFF", std::string(20, 'a')}, 40);
    const std::string needle = Joined({"a", "b", "\xFF", std::string(20, 'a')}, 4);
    const size_t from = *rc::gen::inRange<size_t>(0, text.size() + 2);
    RC_ASSERT(FindBytes(text, needle, from) == text.find(needle, from));
  });
}

TEST(LikePattern, AgreesWithTheRegularExpression) {
  Check([] {
    const std::string text = Joined({"a", "b", "ä", "\n"}, 8);
    const std::string pattern = Joined({"a", "b", "ä", "%", "%", "_"}, 6);
    std::string translated = "(?s)\\A";
    for (const char c : pattern) translated += c == '%' ? ".*" : std::string(1, c == '_' ? '.' : c);
    Regex regex(translated + "\\z");
    regex.Start(text);
    RC_ASSERT(LikePattern(pattern).Matches(text) == regex.Find());
  });
}

TEST(DatePattern, ReadsWhatItPrints) {
  const TimeZone zone = TimeZone::Named("America/Los_Angeles");
  Check([&] {
    const int64_t millis =
        *rc::gen::resize(100, rc::gen::inRange<int64_t>(-62'000'000'000'000, 253'000'000'000'000));
    const auto style =
        *rc::gen::element(DateDialect::Style::kSimple, DateDialect::Style::kDateTime);
    const std::string offset = style == DateDialect::Style::kSimple ? "XXX" : "XXXXX";
    const std::string fields =
        *rc::gen::element<std::string>("yyyy-MM-dd HH:mm:ss.SSS", "yyyyMMddHHmmssSSS",
                                       "EEEE, d MMM yyyy G h:m:s.SSS a", "yyyy D k m s SSS");
    DatePattern pattern(fields + offset, {.style = style, .zone = zone});
    std::string text;
    pattern.Format(Int128{millis} * kNanosPerMilli, text);
    RC_LOG() << text;
    RC_ASSERT(static_cast<bool>(pattern.Parse(text) == Int128{millis} * kNanosPerMilli));
  });
}

// Each reader may refuse a pattern, but only with an Error that blames the pattern.
template <typename Use>
void ExpectNoFault(const std::vector<std::string>& pieces, Use use) {
  Check([&] {
    const std::string pattern = Joined(pieces, 7);
    const std::string text = Joined({"1", "20", "-", " ", ":", "ä", "a", "Mar", "\xC3", "+"}, 8);
    std::string out;
    try {
      use(pattern, text, out);
    } catch (const Error& error) {
      RC_ASSERT(error.code() != ErrorCode::kInternal);
    }
  });
}

TEST(Patterns, SurviveAnyText) {
  using Text = const std::string&;
  ExpectNoFault({"\\", "(", ")", "[", "]", "?", "*", "{", "1",    "}", "p", "x",
                 "&&", "-", "^", "$", "Q", "u", "<", "ä", "\xC3", "|", "b", "k"},
                [](Text pattern, Text text, std::string& out) {
                  Regex regex(pattern);
                  for (regex.Start(text); regex.Find();) regex.Expand(pattern, out);
                });
  ExpectNoFault(
      {"y", "M", "MMM", "d", "H", "S", "[", "]", "'", "-", "X", "p", "w", "e", "D", " "},
      [](Text pattern, Text text, std::string& out) {
        for (const auto style : {DateDialect::Style::kSimple, DateDialect::Style::kDateTime}) {
          DatePattern compiled(pattern, {.style = style});
          if (compiled.problem().empty()) compiled.Format(compiled.Parse(text).value_or(0), out);
        }
      });
  ExpectNoFault(
      {"yyyy-mm-dd", "rrddd", "fm", "fx", "\"", "\\", " ", "ff", "tzh", "am", "hh", "mon"},
      [](Text pattern, Text text, std::string& out) {
        SqlDateFormat(pattern, SqlDateFormat::Use::kFormatting, 0).Format(-1, out);
        SqlDateFormat(pattern, SqlDateFormat::Use::kParsing, 0).Parse(text);
      });
  ExpectNoFault({"#", "0", ",", ".", ";", "E", "%", "'", "x"},
                [](Text pattern, Text /*text*/, std::string& out) {
                  DecimalFormat(pattern).Format(-0.05, out);
                });
  ExpectNoFault({"%", "%", "1", "$", "<", ".", "0", "s", "g", "a", "-", "("},
                [](Text pattern, Text /*text*/, std::string& out) {
                  Formatter(pattern).Format(std::vector{Value::Real(-0.05)},
                                            std::vector<Type>{TypeKind::kDouble}, out);
                });
}

TEST(Regex, GivesUpOnRunawayBacktracking) {
  Regex regex("^(a|aa|a?)+\\1b$");
  const std::string text = std::string(80, 'a') + "bc";
  regex.Start(text);
  EXPECT_THROW(regex.Find(), Error);
}

}  // namespace
}  // namespace skep
