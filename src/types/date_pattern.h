#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "types/time_zone.h"
#include "types/value.h"
#include "types/zone_names.h"

namespace skep {

// Which of Java's classes reads a pattern, and how.
struct DateDialect {
  enum class Style : uint8_t {
    kDateTime,  // java.time.format.DateTimeFormatter
    kSimple,    // java.text.SimpleDateFormat
  };
  // What kDateTime makes of April 31: nothing, April 30 or May 1.
  enum class Resolver : uint8_t { kStrict, kSmart, kLenient };

  Style style = Style::kDateTime;
  Resolver resolver = Resolver::kSmart;
  // Whether kSimple counts days before 1582 in the Julian calendar, as it does by default.
  bool hybrid_calendar = true;
  // Whether kDateTime completes a partial date or time from 1970-01-01 00:00, as kSimple does.
  bool fills_missing_fields = false;
  TimeZone zone;
  // kSimple reads a year of two digits as one of the 80 before this instant or the 20 after it.
  Int128 now = 0;

  // Follows `hive.datetime.formatter` and `hive.datetime.formatter.resolver.style`.
  static DateDialect OfSession(const Settings& settings, TimeZone zone, Int128 now);
};

// A Java date pattern such as "yyyy-MM-dd HH:mm:ss", in the US locale. For one thread.
class DatePattern {
 public:
  DatePattern(std::string_view pattern, DateDialect dialect);

  // Why Java would refuse the pattern, or empty. Such a pattern must not be used.
  const std::string& problem() const { return problem_; }

  // Appends an instant, in nanoseconds since 1970, as it reads in the dialect's zone.
  void Format(Int128 instant, std::string& out);
  // The instant that the text names, which is in the dialect's zone unless it says otherwise.
  std::optional<Int128> Parse(std::string_view text);

 private:
  // A run of one pattern letter, a bracket of an optional section, or a literal.
  struct Token {
    char letter = 0;  // 0 for a literal
    size_t count = 0;
    size_t padded_to = 0;
    // Digits that the fixed-width numbers right after this one need, as in yyyyMMdd.
    size_t reserved = 0;
    std::string literal;
  };
  struct Moment;
  class Parser;

  bool IsSimple() const { return dialect_.style == DateDialect::Style::kSimple; }
  bool IsNumber(const Token& token) const;
  void Tokenize(std::string_view pattern);
  void Check(const Token& token);
  int32_t OffsetAt(int64_t epoch_seconds) const;
  void FormatField(const Token& token, const Moment& moment, std::string& out);

  DateDialect dialect_;
  std::vector<Token> tokens_;
  std::string problem_;
  ZoneNames zone_names_;
};

}  // namespace skep
