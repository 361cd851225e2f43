// Reading a pattern, and formatting by it. Parsing is in date_pattern_parser.cpp.

#include "types/date_pattern.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "common/error.h"
#include "common/settings.h"
#include "types/ascii.h"
#include "types/date_fields.h"
#include "types/decimal.h"

namespace skep {
namespace {

constexpr size_t kNone = std::string_view::npos;

bool IsOneOf(char letter, std::string_view letters) { return letters.find(letter) != kNone; }

// The position of a setting's value among its choices, of which the first is the default.
size_t Choice(const Settings& settings, std::string_view key,
              const std::vector<std::string_view>& choices) {
  const std::string value = ToUpper(settings.GetString(key, choices.front()));
  const auto found = std::ranges::find(choices, value);
  if (found != choices.end()) return found - choices.begin();
  throw Error(ErrorCode::kInvalidSetting, "{} must be one of {}, not '{}'", key,
              fmt::join(choices, ", "), value);
}

// Reads from an opening quote to just past the closing one. Two quotes stand for one.
bool ReadQuoted(std::string_view pattern, size_t& at, std::string& literal) {
  if (pattern.substr(at, 2) == "''" && pattern.substr(at, 3) != "'''") {
    literal += '\'';
    at += 2;
    return true;
  }
  for (++at; at < pattern.size(); ++at) {
    if (pattern[at] == '\'' && pattern.substr(++at, 1) != "'") return true;
    literal += pattern[at];
  }
  return false;
}

// Flattened, since each call within would cost as much as the digit that it appends.
[[gnu::flatten]] void AppendSigned(int64_t number, size_t width, std::string& out) {
  if (number < 0) out += '-';
  AppendZeroPadded(static_cast<uint64_t>(Magnitude(number)), width, out);
}

[[gnu::flatten]] void AppendShort(std::string_view text, std::string& out) {
  for (const char c : text) out += c;
}

enum class OffsetParts : uint8_t { kHoursAndAnyMinutes, kHours, kMinutes, kMinutesAndAnySeconds };

void AppendOffset(int32_t offset, OffsetParts parts, bool colons, std::string& out) {
  const auto seconds = static_cast<uint32_t>(std::abs(offset));
  const auto append = [&](uint32_t number) {
    if (colons) out += ':';
    AppendZeroPadded(number % 60, 2, out);
  };
  out += offset < 0 ? '-' : '+';
  AppendZeroPadded(seconds / 3600, 2, out);
  if (parts == OffsetParts::kHours) return;
  if (parts != OffsetParts::kHoursAndAnyMinutes || seconds / 60 % 60 != 0) append(seconds / 60);
  if (parts == OffsetParts::kMinutesAndAnySeconds && seconds % 60 != 0) append(seconds);
}

void AppendGmtOffset(int32_t offset, bool full, std::string& out) {
  out += "GMT";
  if (offset == 0) return;
  const size_t sign = out.size();
  const bool whole_hours = !full && offset % 3600 == 0;
  AppendOffset(offset, whole_hours ? OffsetParts::kHours : OffsetParts::kMinutesAndAnySeconds, true,
               out);
  if (!full && out[sign + 1] == '0') out.erase(sign + 1, 1);
}

void FormatOffset(char letter, size_t count, bool simple, int32_t offset, std::string& out) {
  if (letter == 'Z' && (simple || count < 4)) {
    AppendOffset(offset, OffsetParts::kMinutes, false, out);
  } else if (letter == 'O' || (letter == 'Z' && count == 4)) {
    AppendGmtOffset(offset, count == 4, out);
  } else if (offset == 0 && letter != 'x') {
    out += 'Z';
  } else if (count == 1) {
    AppendOffset(offset, simple ? OffsetParts::kHours : OffsetParts::kHoursAndAnyMinutes, false,
                 out);
  } else {
    AppendOffset(offset, count < 4 ? OffsetParts::kMinutes : OffsetParts::kMinutesAndAnySeconds,
                 count % 2 == 1, out);
  }
}

}  // namespace

DateDialect DateDialect::OfSession(const Settings& settings, TimeZone zone, Int128 now) {
  static constexpr Resolver kResolvers[] = {Resolver::kSmart, Resolver::kStrict,
                                            Resolver::kLenient};
  const size_t style = Choice(settings, "hive.datetime.formatter", {"DATETIME", "SIMPLE"});
  const size_t resolver =
      Choice(settings, "hive.datetime.formatter.resolver.style", {"SMART", "STRICT", "LENIENT"});
  return {.style = style == 0 ? Style::kDateTime : Style::kSimple,
          .resolver = kResolvers[resolver],
          .zone = std::move(zone),
          .now = now};
}

DatePattern::DatePattern(std::string_view pattern, DateDialect dialect)
    : dialect_(std::move(dialect)) {
  Tokenize(pattern);
  for (size_t i = tokens_.size(); i-- > 0;) {
    Check(tokens_[i]);
    if (i + 1 == tokens_.size() || !IsNumber(tokens_[i + 1])) continue;
    const Token& next = tokens_[i + 1];
    const bool fixed_width = next.count == 2 || next.letter == 'S' ||
                             (next.letter == 'D' && next.count == 3) || IsOneOf(next.letter, "ecW");
    if (IsSimple() || fixed_width) tokens_[i].reserved = next.count + next.reserved;
  }
}

void DatePattern::Tokenize(std::string_view pattern) {
  const auto literal = [&]() -> std::string& {
    if (tokens_.empty() || tokens_.back().letter != 0) tokens_.emplace_back();
    return tokens_.back().literal;
  };
  size_t open_sections = 0;
  size_t padding = 0;
  for (size_t at = 0; at < pattern.size() && problem_.empty();) {
    const char c = pattern[at];
    if (IsAsciiLetter(c)) {
      const size_t count = std::min(pattern.find_first_not_of(c, at), pattern.size()) - at;
      at += count;
      if (c == 'p' && !IsSimple() && at < pattern.size() && IsAsciiLetter(pattern[at])) {
        padding = count;
      } else {
        tokens_.push_back({.letter = c, .count = count, .padded_to = std::exchange(padding, 0)});
      }
    } else if (c == '\'') {
      if (!ReadQuoted(pattern, at, literal())) problem_ = "a quote is not closed";
    } else if (IsSimple() || !IsOneOf(c, "[]{}#")) {
      literal() += pattern[at++];
    } else if (c == '[' || (c == ']' && open_sections > 0)) {
      open_sections += c == '[' ? 1 : -1;
      tokens_.push_back({.letter = pattern[at++]});
    } else {
      problem_ = fmt::format("'{}' is reserved", c);
    }
  }
}

void DatePattern::Check(const Token& token) {
  const char letter = token.letter;
  const size_t count = token.count;
  if (!IsAsciiLetter(letter)) return;
  size_t longest = 0;
  if (IsSimple()) {
    if (IsOneOf(letter, "GyYMLwWDdFEuaHkKhmsSzZ")) longest = kNone;
    if (letter == 'X') longest = 3;
  } else {
    static constexpr std::pair<std::string_view, size_t> kLongest[] = {
        {"FWa", 1},         {"VdhHkKmsw", 2}, {"D", 3},       {"zvO", 4},
        {"GMLQqEecXxZ", 5}, {"S", 9},         {"uyYgnNA", 19}};
    for (const auto& [letters, limit] : kLongest) {
      if (IsOneOf(letter, letters)) longest = limit;
    }
    if ((letter == 'V' && count == 1) || (letter == 'c' && count == 2) ||
        (IsOneOf(letter, "vO") && count != 1 && count != 4)) {
      longest = 0;
    }
    if (letter == 'B') {
      throw Error(ErrorCode::kUnsupported, "The date pattern letter B is not supported");
    }
  }
  if (count > longest) problem_ = fmt::format("'{}' means nothing", std::string(count, letter));
}

bool DatePattern::IsNumber(const Token& token) const {
  if (IsOneOf(token.letter, "MLQqec")) return token.count <= 2;
  return IsOneOf(token.letter, "yYuwWDdFgHkKhmsSnNA");
}

// java.util.TimeZone knows no local mean time: before 1900 it uses today's standard offset.
int32_t DatePattern::OffsetAt(int64_t epoch_seconds) const {
  const TimeZone& zone = dialect_.zone;
  if (!IsSimple() || epoch_seconds >= NewYearsDay(1900) * kSecondsPerDay) {
    return zone.OffsetAt(epoch_seconds);
  }
  return std::min(zone.OffsetAt(NewYearsDay(2037) * kSecondsPerDay),
                  zone.OffsetAt(DaysFromCivil({2037, 7, 1}) * kSecondsPerDay));
}

struct DatePattern::Moment {
  int64_t epoch_seconds;
  int32_t offset;
  int64_t days;
  int64_t calendar_days;  // the proleptic day that is written as this day is in its calendar
  CivilDate date;
  int64_t second_of_day;
  int64_t nanos;
};

void DatePattern::Format(Int128 instant, std::string& out) {
  const auto [seconds, nanos] = SplitNanos(instant, kNanosPerSecond);
  Moment moment{.epoch_seconds = seconds, .offset = OffsetAt(seconds), .nanos = nanos};
  moment.days = FloorDivide(seconds + moment.offset, kSecondsPerDay);
  moment.second_of_day = FloorModulo(seconds + moment.offset, kSecondsPerDay);
  const bool julian = IsSimple() && dialect_.hybrid_calendar && moment.days < kFirstGregorianDay;
  moment.calendar_days =
      julian ? HybridToProlepticDays(static_cast<int32_t>(moment.days)) : moment.days;
  moment.date = CivilFromDays(moment.calendar_days);

  for (const Token& token : tokens_) {
    if (token.letter == 0) {
      AppendShort(token.literal, out);
      continue;
    }
    const size_t start = out.size();
    FormatField(token, moment, out);
    if (const size_t length = out.size() - start; length < token.padded_to) {
      out.insert(start, token.padded_to - length, ' ');
    }
  }
}

[[gnu::always_inline]] inline void DatePattern::FormatField(const Token& token,
                                                            const Moment& moment,
                                                            std::string& out) {
  const size_t count = token.count;
  const bool simple = IsSimple();
  const CivilDate& date = moment.date;
  const int64_t hour = moment.second_of_day / 3600;
  const auto number = [&](int64_t value) { AppendSigned(value, count, out); };
  const auto name = [&](std::string_view full) {
    out += full.substr(0, count < 4 ? 3 : (count == 4 || simple ? kNone : 1));
  };
  const auto year = [&](int64_t value) {
    if (count == 2) return number(std::abs(value) % 100);
    if (!simple && count >= 4 && value >= PowerOfTen(static_cast<int>(count))) out += '+';
    return number(value);
  };
  // The day in the proleptic calendar that this week's Saturday is written as.
  const auto saturday = [&] { return moment.calendar_days + 7 - UsDayOfWeek(moment.days); };

  switch (token.letter) {
    case 'G': {
      static constexpr std::string_view kEras[2][3] = {{"BC", "Before Christ", "B"},
                                                       {"AD", "Anno Domini", "A"}};
      out += kEras[date.year > 0 ? 1 : 0][simple || count < 4 ? 0 : count - 3];
      break;
    }
    case 'y':
      year(YearOfEra(date.year));
      break;
    case 'u':
      simple ? number(IsoDayOfWeek(moment.days)) : year(date.year);
      break;
    case 'Y':
      year(CivilFromDays(saturday()).year);
      break;
    case 'w':
      number((DayOfYear(saturday()) + 6) / 7);
      break;
    case 'W':
      number((date.day + 13 - UsDayOfWeek(moment.days)) / 7);
      break;
    case 'Q':
    case 'q': {
      static constexpr std::string_view kOrdinals[] = {"1st", "2nd", "3rd", "4th"};
      const int32_t quarter = QuarterOf(date.month);
      if (count == 3) out += 'Q';
      if (count == 4) {
        out.append(kOrdinals[quarter - 1]).append(" quarter");
      } else {
        AppendZeroPadded(quarter, count == 2 ? 2 : 1, out);
      }
      break;
    }
    case 'M':
    case 'L':
      count <= 2 ? number(date.month) : name(kMonthNames[date.month - 1]);
      break;
    case 'D':
      number(DayOfYear(moment.calendar_days));
      break;
    case 'd':
      number(date.day);
      break;
    case 'F':
      // In Java 17, which Hive 4.1 runs on, DateTimeFormatter counts days here, not weeks.
      number(simple ? (date.day + 6) / 7 : (date.day + 6) % 7 + 1);
      break;
    case 'g':
      number(moment.days - DaysFromCivil({1858, 11, 17}));
      break;
    case 'E':
    case 'e':
    case 'c':
      IsNumber(token) ? number(UsDayOfWeek(moment.days))
                      : name(kDayNames[IsoDayOfWeek(moment.days) - 1]);
      break;
    case 'a':
      out += hour < 12 ? "AM" : "PM";
      break;
    case 'H':
      number(hour);
      break;
    case 'k':
      number((hour + 23) % 24 + 1);
      break;
    case 'K':
      number(hour % 12);
      break;
    case 'h':
      number((hour + 11) % 12 + 1);
      break;
    case 'm':
      number(moment.second_of_day / 60 % 60);
      break;
    case 's':
      number(moment.second_of_day % 60);
      break;
    case 'S':
      number(moment.nanos /
             static_cast<int64_t>(PowerOfTen(simple ? 6 : 9 - static_cast<int>(count))));
      break;
    case 'n':
      number(moment.nanos);
      break;
    case 'N':
      number(moment.second_of_day * kNanosPerSecond + moment.nanos);
      break;
    case 'A':
      number(moment.second_of_day * 1000 + moment.nanos / kNanosPerMilli);
      break;
    case 'V':
      out += dialect_.zone.name();
      break;
    case 'z':
      out += zone_names_.NameOf(dialect_.zone, moment.epoch_seconds, count >= 4);
      break;
    case 'v':
      out += zone_names_.NameOf(dialect_.zone, std::nullopt, count == 4);
      break;
    case 'O':
    case 'X':
    case 'x':
    case 'Z':
      FormatOffset(token.letter, count, simple, moment.offset, out);
      break;
    default:  // the brackets of an optional section, which is always printed
      break;
  }
}

}  // namespace skep
