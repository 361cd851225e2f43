#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "types/value.h"

namespace skep {

// An SQL:2016 datetime template such as "YYYY-MM-DD HH24:MI", as CAST ... FORMAT takes it.
class SqlDateFormat {
 public:
  enum class Use : uint8_t { kFormatting, kParsing };

  // Throws if the template is wrong, or cannot serve that use. Short years are completed from
  // `today`, in days since 1970.
  SqlDateFormat(std::string_view pattern, Use use, int64_t today);

  void Format(Int128 timestamp, std::string& out) const;
  std::optional<Int128> Parse(std::string_view text) const;

  enum class Element : uint8_t {
    kYear,
    kIsoYear,
    kQuarter,
    kMonth,
    kWeekOfYear,
    kWeekOfMonth,
    kIsoWeek,
    kDayOfYear,
    kDay,
    kWeekday,  // Sunday is 1
    kIsoWeekday,
    kAfternoon,
    kHour,
    kHourOfHalfDay,
    kMinute,
    kSecond,
    kSecondOfDay,
    kFraction,
    kZoneHours,
    kZoneMinutes,
    kSeparators,
    kText,
  };

 private:
  struct Token {
    Element element;
    std::string text;  // as written
    size_t width = 0;
    bool is_name = false;
    bool unpadded = false;  // follows FM
  };

  void Tokenize(std::string_view pattern);
  std::string_view ProblemForParsing() const;
  bool Has(Element element) const;
  std::optional<int64_t> Read(const Token& token, bool sign_follows, std::string_view& text) const;
  std::optional<int64_t> ReadNumber(const Token& token, std::string_view& text) const;

  std::vector<Token> tokens_;
  uint32_t elements_ = 0;  // a bit for each that a token has
  bool exact_ = false;     // has FX
  int64_t today_;
};

}  // namespace skep
