// Parsing by a pattern, in Java's two steps: read the fields, then resolve them into an instant.

#include <algorithm>
#include <span>

#include "common/error.h"
#include "common/strings.h"
#include "types/ascii.h"
#include "types/date_fields.h"
#include "types/date_pattern.h"
#include "types/decimal.h"

namespace skep {
namespace {

using Resolver = DateDialect::Resolver;

enum Part : uint8_t {
  kEra,  // 0 is BC
  kYearOfEra,
  kYear,
  kWeekYear,
  kQuarter,
  kMonth,
  kWeekOfYear,
  kWeekOfMonth,
  kWeekdayInMonth,
  kEpochDay,
  kDayOfYear,
  kDay,
  kWeekday,  // Sunday is 1
  kAfternoon,
  kHour,
  kHourOfHalfDay,
  kMinute,
  kSecond,
  kNano,
  kNanoOfDay,
  kOffset,
  kPartCount,
};

// What has been read so far.
class Parts {
 public:
  bool Has(Part part) const { return (present_ >> part & 1U) != 0; }
  int64_t Or(Part part, int64_t fallback) const { return Has(part) ? values_[part] : fallback; }
  int64_t operator[](Part part) const { return values_[part]; }
  bool Within(Part part, int64_t least, int64_t most) const {
    return !Has(part) || (values_[part] >= least && values_[part] <= most);
  }
  bool Agrees(Part part, int64_t value) const { return Or(part, value) == value; }
  void Set(Part part, int64_t value) {
    values_[part] = value;
    present_ |= 1U << part;
  }

  size_t at = 0;

 private:
  uint32_t present_ = 0;
  std::array<int64_t, kPartCount> values_;
};

// Months and days past their ends run on.
int64_t LenientDays(int64_t year, int64_t month, int64_t day) {
  return DaysFromCivil({static_cast<int32_t>(year + FloorDivide(month - 1, 12)),
                        static_cast<int32_t>(FloorModulo(month - 1, 12) + 1), 1}) +
         day - 1;
}

// A day in the week of that number, when the first week is the one that holds `first_day`.
int64_t DayInWeek(int64_t first_day, int64_t week, int64_t weekday) {
  return first_day - UsDayOfWeek(first_day) + 7 * (week - 1) + weekday;
}

}  // namespace

class DatePattern::Parser {
 public:
  Parser(DatePattern& pattern, std::string_view text)
      : pattern_(pattern), dialect_(pattern.dialect_), simple_(pattern.IsSimple()), text_(text) {}

  std::optional<Int128> Run() {
    if (!ReadAll()) return std::nullopt;
    if (simple_) return ResolveSimple();  // which ignores whatever follows
    return Rest().empty() ? Resolve() : std::nullopt;
  }

 private:
  std::string_view Rest() const { return text_.substr(parts_.at); }

  bool Take(std::string_view word) {
    if (word.size() == 1 && !IsAsciiLetter(word[0])
            ? !Rest().starts_with(word[0])
            : !EqualsIgnoreCase(Rest().substr(0, word.size()), word)) {
      return false;
    }
    parts_.at += word.size();
    return true;
  }

  [[gnu::always_inline]] bool Store(Part part, std::optional<int64_t> value) {
    if (!value || (!simple_ && !parts_.Agrees(part, *value))) return false;
    parts_.Set(part, *value);
    return true;
  }

  bool ReadAll() {
    std::vector<Parts> sections;  // as things stood where each open optional section began
    const std::vector<Token>& tokens = pattern_.tokens_;
    for (size_t i = 0; i < tokens.size(); ++i) {
      if (tokens[i].letter == '[') {
        sections.push_back(parts_);
      } else if (tokens[i].letter == ']') {
        sections.pop_back();
      } else if (!Read(tokens[i])) {
        if (sections.empty()) return false;
        parts_ = sections.back();
        sections.pop_back();
        for (int depth = 1; depth > 0 && ++i < tokens.size();) {
          depth += (tokens[i].letter == '[' ? 1 : 0) - (tokens[i].letter == ']' ? 1 : 0);
        }
      }
    }
    return true;
  }

  [[gnu::always_inline]] bool Read(const Token& token) {
    if (token.letter == 0) {
      return (!simple_ || Rest().starts_with(token.literal)) && Take(token.literal);
    }
    const size_t start = parts_.at;
    while ((simple_ || parts_.at - start < token.padded_to) &&
           (Take(" ") || (simple_ && Take("\t")))) {
    }
    // Before another number, SimpleDateFormat takes just as many characters as there are letters.
    simple_end_ = token.reserved > 0 ? start + token.count : text_.size();
    return ReadField(token) && (token.padded_to == 0 || parts_.at == start + token.padded_to);
  }

  // Inlined, like much here: GCC returns an optional through memory, which takes longer than the
  // work.
  [[gnu::always_inline]] std::optional<int64_t> Digits(size_t least, size_t most,
                                                       size_t reserved = 0) {
    std::string_view digits = LeadingDigits(Rest().substr(0, most + reserved));
    if (digits.size() < least) return std::nullopt;
    digits = digits.substr(0, std::max(least + reserved, digits.size()) - reserved);
    int64_t value = 0;
    for (const char digit : digits) value = value * 10 + (digit - '0');
    parts_.at += digits.size();
    return value;
  }

  // `most` is for DateTimeFormatter. Numbers are kept small enough for any arithmetic on them.
  [[gnu::always_inline]] std::optional<int64_t> Number(const Token& token, size_t most) {
    if (simple_ && simple_end_ > text_.size()) return std::nullopt;
    const bool negative = (simple_ || most > 3) && Take("-");
    const std::optional<int64_t> value =
        simple_ ? Digits(1, std::min<size_t>(simple_end_ - std::min(simple_end_, parts_.at), 18))
                : Digits(token.count, most, most > token.count ? token.reserved : 0);
    if (!value || (*value > 999'999'999 && token.letter != 'N')) return std::nullopt;
    return negative ? -*value : *value;
  }

  [[gnu::always_inline]] std::optional<int64_t> Year(const Token& token) {
    const bool plus = !simple_ && token.count >= 4 && Take("+");
    const size_t start = parts_.at;
    const std::optional<int64_t> year = Number(token, token.count == 2 ? 2 : 18);
    if (!year || std::abs(*year) > 5'000'000) return std::nullopt;
    const size_t length = parts_.at - start;
    if (simple_) {
      if (token.count > 2 || length != 2 || *year < 0) return year;
      two_digit_year_ = true;
      const int64_t first = CivilFromDays(DateOf(dialect_.now)).year - 80;
      return first + FloorModulo(*year - first, 100);
    }
    if (token.count >= 4 && *year >= 0 && plus != (length > token.count)) return std::nullopt;
    return token.count == 2 ? 2000 + *year : *year;
  }

  // The position of a name, from 1. SimpleDateFormat takes either length, whatever the pattern.
  std::optional<int64_t> Name(std::span<const std::string_view> names, size_t count) {
    for (const size_t length : {std::string_view::npos, size_t{3}, size_t{1}}) {
      const size_t wanted = count < 4 ? 3 : (count == 4 ? std::string_view::npos : 1);
      if (simple_ ? length == 1 : length != wanted) continue;
      for (size_t i = 0; i < names.size(); ++i) {
        if (Take(names[i].substr(0, length))) return i + 1;
      }
    }
    return std::nullopt;
  }

  [[gnu::always_inline]] bool StoreHour(const Token& token) {
    const std::optional<int64_t> hour = Number(token, token.count == 1 ? 18 : 2);
    if (!hour) return false;
    const bool half_day = token.letter == 'h' || token.letter == 'K';
    if (token.letter == 'H' || token.letter == 'K') {
      return Store(half_day ? kHourOfHalfDay : kHour, hour);
    }
    const int64_t full_turn = half_day ? 12 : 24;
    if (!simple_ && dialect_.resolver != Resolver::kLenient &&
        (*hour > full_turn || (*hour == 0 && dialect_.resolver == Resolver::kStrict))) {
      return false;
    }
    return Store(half_day ? kHourOfHalfDay : kHour, *hour == full_turn ? 0 : *hour);
  }

  [[gnu::always_inline]] bool ReadField(const Token& token) {
    static constexpr std::string_view kEras[] = {"BC", "AD"};
    static constexpr std::string_view kFullEras[] = {"Before Christ", "Anno Domini"};
    static constexpr std::string_view kHalves[] = {"AM", "PM"};
    static constexpr std::string_view kQuarters[] = {"Q1", "Q2", "Q3", "Q4"};
    static constexpr std::string_view kFullQuarters[] = {"1st quarter", "2nd quarter",
                                                         "3rd quarter", "4th quarter"};
    const size_t count = token.count;
    const auto small = [&]() __attribute__((always_inline)) {
      return Number(token, count == 1 ? 18 : 2);
    };
    const auto changed = [](std::optional<int64_t> value, auto change) {
      return value ? std::optional<int64_t>(change(*value)) : std::nullopt;
    };
    const auto from_zero = [](int64_t value) { return value - 1; };
    const auto from_iso = [](int64_t weekday) { return FloorModulo(weekday, 7) + 1; };
    switch (token.letter) {
      case 'G':
        return Store(kEra,
                     changed(Name(count < 4 || simple_ ? kEras : kFullEras, count), from_zero));
      case 'y':
        return Store(kYearOfEra, Year(token));
      case 'u':
        return simple_ ? Store(kWeekday, changed(small(), from_iso)) : Store(kYear, Year(token));
      case 'Y':
        return Store(kWeekYear, Year(token));
      case 'Q':
      case 'q':
        if (count == 5) return Store(kQuarter, Digits(1, 1));
        return Store(kQuarter,
                     count <= 2 ? small() : Name(count == 3 ? kQuarters : kFullQuarters, count));
      case 'M':
      case 'L':
        return Store(kMonth, count <= 2 ? small() : Name(kMonthNames, count));
      case 'w':
        return Store(kWeekOfYear, small());
      case 'W':
        return Store(kWeekOfMonth, Number(token, 1));
      case 'F':
        return Store(kWeekdayInMonth, small());
      case 'g':
        return Store(kEpochDay, changed(Number(token, 18), [](int64_t julian_day) {
                       return julian_day + DaysFromCivil({1858, 11, 17});
                     }));
      case 'D':
        return Store(kDayOfYear, Number(token, count == 1 ? 18 : 3));
      case 'd':
        return Store(kDay, small());
      case 'E':
      case 'e':
      case 'c':
        return Store(kWeekday, pattern_.IsNumber(token)
                                   ? Number(token, count)
                                   : changed(Name(kDayNames, count), from_iso));
      case 'a':
        return Store(kAfternoon, changed(Name(kHalves, 1), from_zero));
      case 'H':
      case 'k':
      case 'K':
      case 'h':
        return StoreHour(token);
      case 'm':
        return Store(kMinute, small());
      case 's':
        return Store(kSecond, small());
      case 'S':
        return Store(kNano, changed(simple_ ? small() : Digits(count, count), [&](int64_t units) {
                       const int missing_digits = simple_ ? 6 : 9 - static_cast<int>(count);
                       return units * static_cast<int64_t>(PowerOfTen(missing_digits));
                     }));
      case 'n':
        return Store(kNano, Number(token, 18));
      case 'N':
        return Store(kNanoOfDay, Number(token, 18));
      case 'A':
        return Store(kNanoOfDay, changed(Number(token, 18),
                                         [](int64_t millis) { return millis * kNanosPerMilli; }));
      default:
        return ReadZone(token.letter, count);
    }
  }

  // A sign and hours, then minutes and seconds up to `most` numbers in all.
  std::optional<int64_t> Offset(size_t hour_digits, bool colons, int least, int most) {
    const bool negative = Take("-");
    if (!negative && !Take("+")) return std::nullopt;
    const std::optional<int64_t> hours = Digits(hour_digits, 2);
    if (!hours || *hours > (simple_ ? 23 : 18)) return std::nullopt;
    int64_t seconds = *hours * 3600;
    for (int part = 2; part <= most; ++part) {
      const size_t start = parts_.at;
      const std::optional<int64_t> value = !colons || Take(":") ? Digits(2, 2) : std::nullopt;
      if (!value || *value > 59) {
        if (part <= least) return std::nullopt;
        parts_.at = start;
        break;
      }
      seconds += *value * (part == 2 ? 60 : 1);
    }
    return negative ? -seconds : seconds;
  }

  bool SignFollows() const { return Rest().starts_with('+') || Rest().starts_with('-'); }

  bool ReadZone(char letter, size_t count) {
    if (letter == 'X' || letter == 'x' || (letter == 'Z' && count == 5 && !simple_)) {
      if (letter != 'x' && Take("Z")) return Store(kOffset, 0);
      const int most = count > 3 ? 3 : (simple_ && count == 1 ? 1 : 2);
      return Store(kOffset, Offset(2, count == 3 || count == 5, count == 1 ? 1 : 2, most));
    }
    if (!simple_ && (letter == 'O' || (letter == 'Z' && count == 4))) {
      if (!Take("GMT")) return false;
      const int width = count == 4 ? 2 : 1;
      return Store(kOffset, SignFollows() ? Offset(width, true, width, 3) : 0);
    }
    if (!simple_ && letter == 'Z') return Store(kOffset, Offset(2, false, 2, 2));
    if (SignFollows()) return Store(kOffset, Offset(2, !simple_, 2, simple_ ? 2 : 3));
    if (Take("GMT") || Take("UTC")) {
      return Store(kOffset, SignFollows() ? Offset(simple_ ? 1 : 2, true, 2, 2) : 0);
    }
    if (!simple_ && ReadZoneId()) return true;
    if (const auto named = letter == 'V' ? std::nullopt : pattern_.zone_names_.Find(Rest())) {
      parts_.at += named->length;
      if (simple_) return Store(kOffset, named->offset);
      zone_ = named->zone;
      return true;
    }
    return !simple_ && Take("Z") && Store(kOffset, 0);
  }

  bool ReadZoneId() {
    const std::string_view rest = Rest();
    const auto* const end = std::ranges::find_if(
        rest, [](char c) { return !IsAsciiLetter(c) && c != '/' && c != '_' && c != '-'; });
    const std::string_view id(rest.begin(), end);
    if (id.find('/') == std::string_view::npos) return false;
    try {
      zone_ = TimeZone::Named(id);
    } catch (const Error&) {
      return false;
    }
    parts_.at += id.size();
    return true;
  }

  // As a lenient GregorianCalendar: missing fields are those of 1970-01-01, and all run over.
  std::optional<Int128> ResolveSimple() const {
    const auto instant = [&](int64_t added_years) {
      int64_t year = parts_.Or(kYearOfEra, 1970) + added_years;
      if (parts_.Or(kEra, 1) == 0) year = 1 - year;
      const int64_t month = parts_.Or(kMonth, 1);
      const int64_t weekday = parts_.Or(kWeekday, 1);
      const auto day = [&](int64_t in_year, int64_t in_month, int64_t of_month) -> int64_t {
        const int64_t days = LenientDays(in_year, in_month, of_month);
        if (days >= kFirstGregorianDay || !dialect_.hybrid_calendar) return days;
        return ProlepticToHybridDays(static_cast<int32_t>(std::max<int64_t>(days, -2'000'000'000)));
      };
      int64_t days = day(year, month, parts_.Or(kDay, 1));
      if (parts_.Has(kWeekYear) || (parts_.Has(kWeekOfYear) && !parts_.Has(kDay))) {
        if (parts_.Has(kWeekYear)) year = parts_[kWeekYear] + added_years;
        days = DayInWeek(day(year, 1, 1), parts_.Or(kWeekOfYear, 1), weekday);
      } else if (parts_.Has(kDayOfYear)) {
        days = day(year, 1, parts_[kDayOfYear]);
      } else if (!parts_.Has(kDay) && parts_.Has(kWeekOfMonth)) {
        days = DayInWeek(days, parts_[kWeekOfMonth], weekday);
      } else if (!parts_.Has(kDay) && (parts_.Has(kWeekday) || parts_.Has(kWeekdayInMonth))) {
        days +=
            FloorModulo(weekday - UsDayOfWeek(days), 7) + 7 * (parts_.Or(kWeekdayInMonth, 1) - 1);
      }
      const int64_t hour =
          parts_.Or(kHour, parts_.Or(kHourOfHalfDay, 0) + 12 * parts_.Or(kAfternoon, 0));
      const Int128 wall_clock = MidnightOf(days) + Clock(hour);
      // Of a time that occurs twice, the calendar takes the second.
      const int64_t seconds = SplitNanos(wall_clock, kNanosPerSecond).whole;
      int64_t offset = pattern_.OffsetAt(seconds + kSecondsPerDay);
      if (pattern_.OffsetAt(seconds - offset) != offset) {
        offset = pattern_.OffsetAt(seconds - kSecondsPerDay);
      }
      return wall_clock - Int128{parts_.Or(kOffset, offset)} * kNanosPerSecond;
    };
    const Int128 result = instant(0);
    if (!two_digit_year_) return result;
    const int32_t today = DateOf(dialect_.now);
    return DateOf(result) < AddMonths(today, int64_t{-80} * 12) ? instant(100) : result;
  }

  Int128 Clock(int64_t hour) const {
    const int64_t seconds = hour * 3600 + parts_.Or(kMinute, 0) * 60 + parts_.Or(kSecond, 0);
    return Int128{seconds} * kNanosPerSecond + parts_.Or(kNano, 0);
  }

  [[gnu::always_inline]] std::optional<int64_t> ResolveDate() {
    const bool lenient = dialect_.resolver == Resolver::kLenient;
    if (parts_.Has(kYearOfEra) && (parts_.Has(kEra) || dialect_.resolver != Resolver::kStrict)) {
      const int64_t year = parts_[kYearOfEra];
      if ((year < 1 && !lenient) || !Store(kYear, parts_.Or(kEra, 1) == 0 ? 1 - year : year)) {
        return std::nullopt;
      }
    }
    if (dialect_.fills_missing_fields && !parts_.Has(kWeekOfYear) && !parts_.Has(kEpochDay)) {
      parts_.Set(kYear, parts_.Or(kYear, parts_.Or(kWeekYear, 1970)));
      if (!parts_.Has(kDayOfYear)) {
        parts_.Set(kMonth, parts_.Or(kMonth, 1));
        parts_.Set(kDay, parts_.Or(kDay, 1));
      }
    }

    int64_t days = 0;
    CivilDate date;
    const bool by_month = parts_.Has(kYear) && parts_.Has(kMonth) && parts_.Has(kDay);
    if (by_month) {
      if (lenient) return LenientDays(parts_[kYear], parts_[kMonth], parts_[kDay]);
      if (!parts_.Within(kMonth, 1, 12) || !parts_.Within(kDay, 1, 31)) return std::nullopt;
      date = {static_cast<int32_t>(parts_[kYear]), static_cast<int32_t>(parts_[kMonth]),
              static_cast<int32_t>(parts_[kDay])};
      // Under kStrict, a day that the month lacks then fails to agree.
      date.day = std::min(date.day, DaysInMonth(date.year, date.month));
      if (dialect_.resolver == Resolver::kSmart) parts_.Set(kDay, date.day);
      days = DaysFromCivil(date);
    } else if (parts_.Has(kYear) && parts_.Has(kDayOfYear)) {
      days = LenientDays(parts_[kYear], 1, parts_[kDayOfYear]);
      if (lenient) return days;
    } else if (parts_.Has(kWeekday) && parts_.Has(kWeekOfYear) &&
               (parts_.Has(kWeekYear) || parts_.Has(kYear))) {
      days = DayInWeek(LenientDays(parts_.Or(kWeekYear, parts_.Or(kYear, 0)), 1, 1),
                       parts_[kWeekOfYear], parts_[kWeekday]);
    } else if (parts_.Has(kEpochDay)) {
      days = parts_[kEpochDay];
    } else {
      return std::nullopt;
    }

    if (!by_month) date = CivilFromDays(days);
    const bool consistent = parts_.Agrees(kYear, date.year) && parts_.Agrees(kMonth, date.month) &&
                            parts_.Agrees(kDay, date.day) &&
                            parts_.Agrees(kQuarter, QuarterOf(date.month)) &&
                            (!parts_.Has(kWeekday) || parts_[kWeekday] == UsDayOfWeek(days)) &&
                            (!parts_.Has(kDayOfYear) || parts_[kDayOfYear] == DayOfYear(days)) &&
                            (!parts_.Has(kWeekYear) || parts_[kWeekYear] == UsWeekOf(days).year);
    return consistent ? std::optional(days) : std::nullopt;
  }

  // As Hive's InstantDateTimeFormatter: a whole date is needed, and without a whole time of day,
  // such as for "hh" without "a", the result is that date's start.
  std::optional<Int128> Resolve() {
    const std::optional<int64_t> days = ResolveDate();
    if (!days) return std::nullopt;
    const bool fills = dialect_.fills_missing_fields;
    const bool lenient = dialect_.resolver == Resolver::kLenient;
    if (parts_.Has(kHourOfHalfDay) && (parts_.Has(kAfternoon) || fills) &&
        ((!lenient && !parts_.Within(kHourOfHalfDay, 0, 11)) ||
         !Store(kHour, parts_[kHourOfHalfDay] + 12 * parts_.Or(kAfternoon, 0)))) {
      return std::nullopt;
    }
    if (!lenient && !(parts_.Within(kMinute, 0, 59) && parts_.Within(kSecond, 0, 59))) {
      return std::nullopt;
    }

    const bool has_gap = (parts_.Has(kSecond) && !parts_.Has(kMinute)) ||
                         (parts_.Has(kNano) && !parts_.Has(kSecond));
    Int128 clock = parts_.Or(kNanoOfDay, 0);
    if (fills || (parts_.Has(kHour) && !has_gap)) {
      clock += Clock(parts_.Or(kHour, 0));
      const bool ends_day = clock == kNanosPerDay && dialect_.resolver == Resolver::kSmart;
      if (!lenient && (clock < 0 || clock >= kNanosPerDay) && !ends_day) return std::nullopt;
      if (!lenient && !parts_.Agrees(kAfternoon, clock % kNanosPerDay < kNanosPerDay / 2 ? 0 : 1)) {
        return std::nullopt;
      }
    } else if (!parts_.Has(kNanoOfDay)) {
      return dialect_.zone.ToInstant(MidnightOf(*days));
    }
    const Int128 wall_clock = MidnightOf(*days) + clock;
    if (parts_.Has(kOffset)) return wall_clock - Int128{parts_[kOffset]} * kNanosPerSecond;
    return (zone_ ? *zone_ : dialect_.zone).ToInstant(wall_clock);
  }

  DatePattern& pattern_;
  const DateDialect& dialect_;
  const bool simple_;
  const std::string_view text_;
  Parts parts_;
  size_t simple_end_ = 0;
  bool two_digit_year_ = false;
  std::optional<TimeZone> zone_;
};

std::optional<Int128> DatePattern::Parse(std::string_view text) {
  return Parser(*this, text).Run();
}

}  // namespace skep
