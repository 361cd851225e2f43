// Functions that print and parse times by patterns.

#include "functions/argument_kinds.h"
#include "functions/families.h"
#include "functions/pattern_cache.h"
#include "functions/time/sql_date_format.h"
#include "types/calendar.h"
#include "types/date_pattern.h"
#include "types/datetime_text.h"
#include "types/utf8.h"

namespace skep {
namespace {

using std::string_view;

DateDialect DialectOf(const Call& call) {
  return DateDialect::OfSession(*call.context.settings, call.context.zone, call.context.now);
}

string_view DefaultPattern(const DateDialect& dialect) {
  return dialect.style == DateDialect::Style::kSimple ? "yyyy-MM-dd HH:mm:ss"
                                                      : "uuuu-MM-dd HH:mm:ss";
}

Binding BindDateFormat(const Call& call) {
  ExpectCount(call, 2);
  std::vector<Type> types = {ExpectTime(call, 0, kTimestamp), ExpectText(call, 1)};
  const Value pattern = ExpectConstant(call, 1, kString);
  const DateDialect dialect = DialectOf(call);
  if (pattern.IsNull() || !DatePattern(pattern.bytes(), dialect).problem().empty()) {
    return Always(Value(), kString);
  }
  auto format = [dialect, patterns = PatternCache<DatePattern>()](
                    Int128 timestamp, string_view text, std::string& out) mutable {
    patterns.Get(text, dialect).Format(dialect.zone.ToInstant(timestamp), out);
  };
  return Strict(std::move(types), kString, PerRow(std::move(format)));
}

class UnixTimePrinter {
 public:
  explicit UnixTimePrinter(DateDialect dialect) : dialect_(std::move(dialect)) {}

  void operator()(int64_t seconds, string_view text, std::string& out) {
    constexpr int64_t kMaxSeconds = 31'556'889'832'694'400;  // the end of Java's years
    if (seconds > kMaxSeconds || seconds < -kMaxSeconds) {
      throw Error(ErrorCode::kInvalidValue, "{} seconds since 1970 is out of range", seconds);
    }
    DatePattern& pattern = patterns_.Get(text, dialect_);
    if (!pattern.problem().empty()) {
      throw Error(ErrorCode::kInvalidValue, "Wrong date pattern '{}': {}", text, pattern.problem());
    }
    pattern.Format(Int128{seconds} * kNanosPerSecond, out);
  }

 private:
  DateDialect dialect_;
  PatternCache<DatePattern> patterns_;
};

Binding BindFromUnixTime(const Call& call) {
  std::vector<Type> types = Match(call, {kBigInt, kString}, 1);
  const DateDialect dialect = DialectOf(call);
  if (types.size() == 2) return StrictMayFail(types, kString, PerRow(UnixTimePrinter(dialect)));
  return StrictMayFail(
      types, kString,
      PerRow([print = UnixTimePrinter(dialect), pattern = DefaultPattern(dialect)](
                 int64_t seconds, std::string& out) mutable { print(seconds, pattern, out); }));
}

int64_t SecondsOf(Int128 instant) { return SplitNanos(instant, kNanosPerSecond).whole; }

class UnixTimeParser {
 public:
  explicit UnixTimeParser(DateDialect dialect) : dialect_(std::move(dialect)) {}

  std::optional<int64_t> operator()(string_view text, string_view pattern_text) {
    DatePattern& pattern = patterns_.Get(pattern_text, dialect_);
    const auto instant = pattern.problem().empty() ? pattern.Parse(text) : std::nullopt;
    return instant ? std::optional(SecondsOf(*instant)) : std::nullopt;
  }

 private:
  DateDialect dialect_;
  PatternCache<DatePattern> patterns_;
};

Binding BindTextToUnixTime(const Call& call) {
  std::vector<Type> types = ExpectTexts(call, 1, 2);
  const DateDialect dialect = DialectOf(call);
  if (types.size() == 2) return StrictMayFail(types, kBigInt, PerRow(UnixTimeParser(dialect)));
  if (dialect.style == DateDialect::Style::kSimple) {
    return Strict(types, kBigInt,
                  PerRow([parse = UnixTimeParser(dialect), pattern = DefaultPattern(dialect)](
                             string_view text) mutable { return parse(text, pattern); }));
  }
  return Strict(types, kBigInt,
                PerRow([zone = dialect.zone](string_view text) -> std::optional<int64_t> {
                  const std::optional<Int128> timestamp = ParseTimestamp(text);
                  // Timestamp.valueOf needs a time of day, with seconds unless it follows a T.
                  const bool has_time =
                      std::ranges::count(text, ':') == 2 || text.find('T') != string_view::npos;
                  if (!timestamp || !has_time) return std::nullopt;
                  return SecondsOf(zone.ToInstant(*timestamp));
                }));
}

Binding BindToUnixTime(const Call& call) {
  ExpectCount(call, 1, 2);
  if (!call.arguments[0].type.IsTemporal()) return BindTextToUnixTime(call);
  // A pattern has no effect on a value that needs no parsing.
  std::vector<Type> types = ArgumentTypes(call);
  types.front() = kInstant;
  Binding binding =
      SeesNulls(types, kBigInt, PerRow([](Int128 instant) { return SecondsOf(instant); }));
  binding.propagates_null = types.size() == 1;
  return binding;
}

Binding BindUnixTimestamp(const Call& call) {
  if (!call.arguments.empty()) return BindToUnixTime(call);
  return Always(Value::Integer(SecondsOf(call.context.now)), kBigInt);
}

// The third argument is a NULL that carries the type to cast to.
Binding BindCastFormat(const Call& call) {
  ExpectCount(call, 3);
  const Type& from = call.arguments[0].type;
  const Type& to = call.arguments[2].type;
  const auto is_time = [](const Type& type) { return type.Is(kDate) || type.Is(kTimestamp); };
  const bool parses = is_time(to) && (from.IsText() || from.Is(kVoid));
  if (!parses && !(to.IsText() && (is_time(from) || from.Is(kVoid)))) {
    throw Error(ErrorCode::kWrongArgumentType,
                "CAST ... FORMAT converts between strings and dates or timestamps, not {} to {}",
                from, to);
  }
  const std::optional<std::string> pattern = ConstantText(call, 1);
  if (!pattern) RejectArgument(call, 1, "a constant string");
  const SqlDateFormat format(
      *pattern, parses ? SqlDateFormat::Use::kParsing : SqlDateFormat::Use::kFormatting,
      DateOf(call.context.zone.ToWallClock(call.context.now)));
  if (!parses) {
    return SeesNulls({kTimestamp, kString, to}, to,
                     PerRow([format, to](Int128 timestamp, std::string& out) {
                       format.Format(timestamp, out);
                       out.resize(FitText(out, to).size());
                     }));
  }
  return SeesNulls({kString, kString, to}, to,
                   PerRow([format, as_date = to.Is(kDate)](string_view text) {
                     std::optional<Int128> parsed = format.Parse(text);
                     if (parsed && as_date) parsed = DateOf(*parsed);
                     return parsed;
                   }));
}

}  // namespace

void AddDateTextFunctions(std::vector<Function>& functions) {
  functions.push_back(
      {.name = "date_format",
       .signature = "date_format(timestamp, pattern)",
       .doc = "The time printed by a constant Java date pattern; NULL if the pattern is wrong.",
       .examples = {{"date_format('2024-08-15 14:05:00', 'EEE d MMM yyyy, h:mm a')",
                     "Thu 15 Aug 2024, 2:05 PM"}},
       .bind = BindDateFormat});
  functions.push_back(
      {.name = "from_unixtime",
       .signature = "from_unixtime(seconds[, pattern])",
       .doc = "Seconds since 1970, printed in the session's zone by a Java date pattern.",
       .examples = {{"from_unixtime(1700000000)", "2023-11-14 22:13:20"},
                    {"from_unixtime(0, 'yyyyMMdd')", "19700101"}},
       .bind = BindFromUnixTime});
  functions.push_back(
      {.name = "to_unix_timestamp",
       .signature = "to_unix_timestamp(time[, pattern])",
       .doc = "Seconds since 1970 of a time in the session's zone. A string is parsed by the Java "
              "date pattern, and gives NULL if it does not fit.",
       .examples = {{"to_unix_timestamp('02/01/1970', 'dd/MM/yyyy')", "86400"}},
       .bind = BindToUnixTime});
  functions.push_back(
      {.name = "unix_timestamp",
       .signature = "unix_timestamp([time[, pattern]])",
       .doc = "As to_unix_timestamp. Without arguments, the time when the statement started.",
       .examples = {{"unix_timestamp('1970-01-01 00:01:00')", "60"}},
       .bind = BindUnixTimestamp});
  functions.push_back(
      {.name = "cast_format",
       .signature = "CAST(value AS type FORMAT template)",
       .doc = "Converts between a string and a date or timestamp by an SQL:2016 template. Text "
              "that does not fit gives NULL.",
       .examples = {{"CAST('15.8.2024' AS DATE FORMAT 'DD-MM-YYYY')", "2024-08-15"},
                    {"CAST(DATE '2024-08-15' AS STRING FORMAT 'Dy, FMMonth DD')",
                     "Thu, August 15"}},
       .bind = BindCastFormat});
}

}  // namespace skep
