#include "functions/time/sql_date_format.h"

#include <algorithm>
#include <span>
#include <utility>

#include "common/error.h"
#include "common/strings.h"
#include "types/ascii.h"
#include "types/date_fields.h"
#include "types/decimal.h"

namespace skep {
namespace {

using enum SqlDateFormat::Element;
using Element = SqlDateFormat::Element;

constexpr std::string_view kSeparatorCharacters = "-: ./;',";
constexpr size_t kMaxPatternLength = 99;

struct Keyword {
  std::string_view text;
  Element element;
  size_t width;
  bool is_name = false;
};

// Of two keywords that start alike, the longer comes first.
constexpr Keyword kKeywords[] = {
    {"yyyy", kYear, 4},
    {"yyy", kYear, 3},
    {"yy", kYear, 2},
    {"y", kYear, 1},
    {"rrrr", kYear, 4},
    {"rr", kYear, 2},
    {"iyyy", kIsoYear, 4},
    {"iyy", kIsoYear, 3},
    {"iy", kIsoYear, 2},
    {"iw", kIsoWeek, 2},
    {"id", kIsoWeekday, 2},
    {"i", kIsoYear, 1},
    {"q", kQuarter, 1},
    {"month", kMonth, 9, true},
    {"mon", kMonth, 3, true},
    {"mm", kMonth, 2},
    {"ww", kWeekOfYear, 2},
    {"w", kWeekOfMonth, 1},
    {"ddd", kDayOfYear, 3},
    {"dd", kDay, 2},
    {"day", kIsoWeekday, 9, true},
    {"dy", kIsoWeekday, 3, true},
    {"d", kWeekday, 1},
    {"a.m.", kAfternoon, 4},
    {"p.m.", kAfternoon, 4},
    {"am", kAfternoon, 2},
    {"pm", kAfternoon, 2},
    {"hh24", kHour, 2},
    {"hh12", kHourOfHalfDay, 2},
    {"hh", kHourOfHalfDay, 2},
    {"mi", kMinute, 2},
    {"sssss", kSecondOfDay, 5},
    {"ss", kSecond, 2},
    {"ff1", kFraction, 1},
    {"ff2", kFraction, 2},
    {"ff3", kFraction, 3},
    {"ff4", kFraction, 4},
    {"ff5", kFraction, 5},
    {"ff6", kFraction, 6},
    {"ff7", kFraction, 7},
    {"ff8", kFraction, 8},
    {"ff9", kFraction, 9},
    {"ff", kFraction, 9},
    {"tzh", kZoneHours, 2},
    {"tzm", kZoneMinutes, 2},
    {"t", kText, 1},
    {"z", kText, 1},
};

[[noreturn]] void Reject(std::string_view pattern, std::string_view problem) {
  throw Error(ErrorCode::kWrongArguments, "Wrong datetime format '{}': {}", pattern, problem);
}

bool TakeWord(std::string_view word, std::string_view& text) {
  if (!EqualsIgnoreCase(text.substr(0, word.size()), word)) return false;
  text.remove_prefix(word.size());
  return true;
}

std::string_view LeadingSeparators(std::string_view text) {
  static constexpr auto kIsSeparator = [] {
    std::array<bool, 256> table{};
    for (const char c : kSeparatorCharacters) table[c] = true;
    return table;
  }();
  const auto is_separator = [](char c) { return kIsSeparator[static_cast<unsigned char>(c)]; };
  return {text.begin(), std::ranges::find_if_not(text, is_separator)};
}

std::span<const std::string_view> NamesOf(Element element) {
  if (element == kMonth) return kMonthNames;
  return kDayNames;
}

int64_t ValueOf(Element element, int64_t days, int64_t clock) {
  const int64_t seconds = clock / kNanosPerSecond;
  switch (element) {
    case kYear:
      return CivilFromDays(days).year;
    case kIsoYear:
      return IsoWeekOf(days).year;
    case kQuarter:
      return QuarterOf(CivilFromDays(days).month);
    case kMonth:
      return CivilFromDays(days).month;
    case kWeekOfYear:
      return (DayOfYear(days) + 6) / 7;
    case kWeekOfMonth:
      return (CivilFromDays(days).day + 6) / 7;
    case kIsoWeek:
      return IsoWeekOf(days).week;
    case kDayOfYear:
      return DayOfYear(days);
    case kDay:
      return CivilFromDays(days).day;
    case kWeekday:
      return UsDayOfWeek(days);
    case kIsoWeekday:
      return IsoDayOfWeek(days);
    case kAfternoon:
      return seconds / 43'200;
    case kHour:
      return seconds / 3600;
    case kHourOfHalfDay:
      return (seconds / 3600 + 11) % 12 + 1;
    case kMinute:
      return seconds / 60 % 60;
    case kSecond:
      return seconds % 60;
    case kSecondOfDay:
      return seconds;
    default:
      return clock % kNanosPerSecond;
  }
}

int64_t TenTo(size_t exponent) {
  return static_cast<int64_t>(PowerOfTen(static_cast<int>(exponent)));
}

}  // namespace

SqlDateFormat::SqlDateFormat(std::string_view pattern, Use use, int64_t today) : today_(today) {
  if (pattern.size() > kMaxPatternLength) Reject(pattern, "it is too long");
  Tokenize(pattern);
  for (const Token& token : tokens_) elements_ |= 1U << static_cast<int>(token.element);
  if (use == Use::kParsing) {
    if (const std::string_view problem = ProblemForParsing(); !problem.empty()) {
      Reject(pattern, problem);
    }
  } else if (Has(kZoneHours) || Has(kZoneMinutes)) {
    Reject(pattern, "a date or timestamp has no time zone to print");
  }
}

void SqlDateFormat::Tokenize(std::string_view pattern) {
  bool unpadded = false;
  for (std::string_view rest = pattern; !rest.empty();) {
    const std::string_view start = rest;
    const bool after_fm = std::exchange(unpadded, false);
    const auto* const keyword = std::ranges::find_if(
        kKeywords, [&](const Keyword& candidate) { return TakeWord(candidate.text, rest); });
    if (keyword != std::end(kKeywords) && (keyword->element < kZoneHours || !after_fm)) {
      const std::string_view text = start.substr(0, keyword->text.size());
      tokens_.push_back({keyword->element,
                         keyword->element == kText ? ToUpper(text) : std::string(text),
                         keyword->width, keyword->is_name, after_fm});
    } else if (after_fm) {
      Reject(pattern, "FM must come right before a field");
    } else if (TakeWord("fm", rest)) {
      unpadded = true;
    } else if (TakeWord("fx", rest)) {
      exact_ = true;
    } else if (const std::string_view separators = LeadingSeparators(rest); !separators.empty()) {
      tokens_.push_back({kSeparators, std::string(separators)});
      rest.remove_prefix(separators.size());
    } else if (TakeWord("\"", rest)) {
      std::string text;
      while (!TakeWord("\"", rest)) {
        if (rest.starts_with('\\')) rest.remove_prefix(1);
        if (rest.empty()) Reject(pattern, "a quote is not closed");
        text += rest.front();
        rest.remove_prefix(1);
      }
      tokens_.push_back({kText, std::move(text)});
    } else {
      Reject(pattern, fmt::format("it has no meaning from '{}' on", rest));
    }
  }
}

bool SqlDateFormat::Has(Element element) const {
  return (elements_ >> static_cast<int>(element) & 1U) != 0;
}

std::string_view SqlDateFormat::ProblemForParsing() const {
  for (const Token& token : tokens_) {
    if (token.element < kZoneHours &&
        std::ranges::count(tokens_, token.element, &Token::element) > 1) {
      return "it has a field twice";
    }
  }
  if (Has(kQuarter) || Has(kWeekday) || Has(kWeekOfMonth) || Has(kWeekOfYear)) {
    return "Q, D, W and WW cannot be parsed";
  }
  const bool by_month = Has(kMonth) || Has(kDay);
  if (Has(kIsoYear) || Has(kIsoWeek) || Has(kIsoWeekday)) {
    if (Has(kYear) || by_month || Has(kDayOfYear)) return "it mixes weeks with other date fields";
    if (!Has(kIsoYear) || !Has(kIsoWeek) || !Has(kIsoWeekday)) return "it needs IYYY, IW and ID";
  } else if (!Has(kYear) || (Has(kDayOfYear) ? by_month : !Has(kMonth) || !Has(kDay))) {
    return "it needs a year, and either a month and a day or a day of the year";
  }
  if (Has(kAfternoon) && !Has(kHourOfHalfDay)) return "AM and PM need HH12";
  if (Has(kHour) && Has(kHourOfHalfDay)) return "it has both HH12 and HH24";
  if (Has(kSecondOfDay) && (Has(kHour) || Has(kHourOfHalfDay) || Has(kMinute) || Has(kSecond))) {
    return "SSSSS excludes hours, minutes and seconds";
  }
  return Has(kZoneMinutes) && !Has(kZoneHours) ? "TZM needs TZH" : "";
}

void SqlDateFormat::Format(Int128 timestamp, std::string& out) const {
  const auto [days, clock] = SplitNanos(timestamp, kNanosPerDay);
  for (const Token& token : tokens_) {
    if (token.element >= kSeparators) {
      out += token.text;
      continue;
    }
    const int64_t value = ValueOf(token.element, days, clock);
    if (token.is_name) {
      // The keyword's own case decides: month, MONTH or Month.
      std::string name(NamesOf(token.element)[value - 1].substr(0, token.width));
      if (!token.unpadded) name.resize(token.width, ' ');
      if (IsAsciiLower(token.text[0])) {
        out += ToLower(name);
      } else {
        out += IsAsciiUpper(token.text[1]) ? ToUpper(name) : name;
      }
    } else if (token.element == kAfternoon) {
      const std::string half =
          std::string(value == 0 ? "a" : "p") + (token.width == 2 ? "m" : ".m.");
      out += IsAsciiUpper(token.text[0]) ? ToUpper(half) : half;
    } else if (token.element == kFraction) {
      const size_t start = out.size();
      AppendZeroPadded(value / TenTo(9 - token.width), token.width, out);
      while (token.text.size() == 2 && out.size() > start + 1 && out.back() == '0') out.pop_back();
    } else {
      AppendZeroPadded(std::abs(value) % TenTo(token.width), token.unpadded ? 1 : token.width, out);
    }
  }
}

std::optional<int64_t> SqlDateFormat::ReadNumber(const Token& token, std::string_view& text) const {
  const std::string_view digits = LeadingDigits(text.substr(0, token.width));
  const bool any_width = !exact_ || token.unpadded || token.element >= kFraction;
  if (digits.empty() || (!any_width && digits.size() != token.width)) return std::nullopt;
  text.remove_prefix(digits.size());
  int64_t value = 0;
  for (const char digit : digits) value = value * 10 + (digit - '0');

  if (token.element == kFraction) return value * TenTo(9 - digits.size());
  if (token.element == kHourOfHalfDay && digits == "0") return std::nullopt;
  if (token.element != kYear && token.element != kIsoYear) return value;
  if (digits.size() == 4) return value;
  const int64_t this_year = ValueOf(token.element, today_, 0);
  int64_t year = this_year - this_year % TenTo(digits.size()) + value;
  if (digits.size() == 2 && ToLower(token.text).starts_with('r')) {
    year += 100 * ((this_year % 100) / 50 - value / 50);
  }
  return year;
}

// Gives 0 for tokens that have no value.
std::optional<int64_t> SqlDateFormat::Read(const Token& token, bool sign_follows,
                                           std::string_view& text) const {
  if (token.element == kText) {
    return TakeWord(token.text, text) ? std::optional<int64_t>(0) : std::nullopt;
  }
  if (token.element == kSeparators) {
    std::string_view found = LeadingSeparators(text);
    if (sign_follows && found.size() > 1 && found.back() == '-') found.remove_suffix(1);
    if (found.empty() || (exact_ && found != token.text)) return std::nullopt;
    text.remove_prefix(found.size());
    return 0;
  }
  if (token.is_name) {
    const std::span<const std::string_view> names = NamesOf(token.element);
    for (size_t i = 0; i < names.size(); ++i) {
      if (TakeWord(names[i].substr(0, token.width), text)) return i + 1;
    }
    return std::nullopt;
  }
  if (token.element == kAfternoon) {
    for (const std::string_view half : {"am", "a.m.", "pm", "p.m."}) {
      if ((!exact_ || half.size() == token.width) && TakeWord(half, text)) return half[0] == 'p';
    }
    return std::nullopt;
  }
  if (token.element == kZoneHours && !TakeWord("-", text)) TakeWord("+", text);
  return ReadNumber(token, text);
}

// Flattened, since GCC returns an optional through memory, which takes longer than reading a field.
[[gnu::flatten]] std::optional<Int128> SqlDateFormat::Parse(std::string_view text) const {
  static constexpr std::pair<Element, int64_t> kLimits[] = {
      {kMonth, 12},  {kIsoWeekday, 7},       {kHour, 23},      {kHourOfHalfDay, 12}, {kMinute, 59},
      {kSecond, 59}, {kSecondOfDay, 86'399}, {kZoneHours, 15}, {kZoneMinutes, 59}};
  std::array<int32_t, static_cast<size_t>(kText) + 1> values{};
  const auto value = [&](Element element) -> int32_t& {
    return values[static_cast<size_t>(element)];
  };
  for (size_t i = 0; i < tokens_.size(); ++i) {
    const bool sign_follows = i + 1 < tokens_.size() && tokens_[i + 1].element == kZoneHours;
    const std::optional<int64_t> read = Read(tokens_[i], sign_follows, text);
    if (!read) return std::nullopt;
    value(tokens_[i].element) = static_cast<int32_t>(*read);
  }
  if (!text.empty()) return std::nullopt;
  for (const auto& [element, limit] : kLimits) {
    if (value(element) > limit) return std::nullopt;
  }

  int64_t days = 0;
  if (Has(kIsoYear)) {
    const int64_t in_first_week = DaysFromCivil({value(kIsoYear), 1, 4});
    days = in_first_week - IsoDayOfWeek(in_first_week) + int64_t{7} * (value(kIsoWeek) - 1) +
           value(kIsoWeekday);
    if (value(kIsoWeekday) == 0 || IsoWeekOf(days).year != value(kIsoYear)) return std::nullopt;
  } else if (Has(kDayOfYear)) {
    days = NewYearsDay(value(kYear)) + value(kDayOfYear) - 1;
    if (CivilFromDays(days).year != value(kYear)) return std::nullopt;
  } else {
    const CivilDate date{value(kYear), value(kMonth), value(kDay)};
    if (date.month == 0 || date.day == 0 || date.day > DaysInMonth(date.year, date.month)) {
      return std::nullopt;
    }
    days = DaysFromCivil(date);
  }
  // As in Hive, a zone is checked and then ignored.
  const int32_t hour = value(kHour) + value(kHourOfHalfDay) % 12 + 12 * value(kAfternoon);
  const int32_t seconds = hour * 3600 + value(kMinute) * 60 + value(kSecond) + value(kSecondOfDay);
  return MidnightOf(days) + Int128{seconds} * kNanosPerSecond + value(kFraction);
}

}  // namespace skep
