#include "types/datetime_text.h"

#include <array>
#include <chrono>
#include <cstdlib>

#include "common/settings.h"
#include "common/strings.h"
#include "types/calendar.h"
#include "types/decimal.h"
#include "types/number_text.h"

namespace skep {
namespace {

constexpr size_t kNanoDigits = 9;
constexpr size_t kDateYearDigits = 4;
// As many as keep a timestamp's day within a DATE's 32 bits.
constexpr size_t kTimestampYearDigits = 6;

class Scanner {
 public:
  explicit Scanner(std::string_view text)
      : rest_(!text.empty() && text.front() > ' ' && text.back() > ' ' ? text : Trim(text)) {}

  std::string_view rest() const { return rest_; }
  bool AtEnd() const { return rest_.empty(); }

  bool Take(char expected) {
    if (!rest_.starts_with(expected)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  int TakeSign() {
    if (Take('-')) return -1;
    Take('+');
    return 1;
  }

  // Fails unless there are from one to `most_digits` digits, and the number is at most `limit`.
  bool TakeNumber(size_t most_digits, int64_t limit, int64_t& number) {
    number = 0;
    size_t digits = 0;
    for (; AtDigit(); rest_.remove_prefix(1)) {
      if (++digits > most_digits) return false;
      number = number * 10 + (rest_.front() - '0');
    }
    return digits > 0 && number <= limit;
  }

  std::optional<int32_t> TakeDate(size_t year_digits) {
    const int sign = Take('-') ? -1 : 1;
    int64_t year = 0;
    int64_t month = 0;
    int64_t day = 0;
    if (!TakeNumber(year_digits, INT32_MAX, year) || !Take('-') || !TakeNumber(2, 12, month) ||
        !Take('-') || !TakeNumber(2, 31, day)) {
      return std::nullopt;
    }
    const CivilDate date{static_cast<int32_t>(sign * year), static_cast<int32_t>(month),
                         static_cast<int32_t>(day)};
    if (month == 0 || day == 0 || day > DaysInMonth(date.year, date.month)) return std::nullopt;
    return static_cast<int32_t>(DaysFromCivil(date));
  }

  // Nanoseconds since midnight. Digits past the ninth of a fraction are dropped.
  std::optional<int64_t> TakeTime(bool needs_seconds) {
    int64_t hour = 0;
    int64_t minute = 0;
    int64_t second = 0;
    if (!TakeNumber(2, 23, hour) || !Take(':') || !TakeNumber(2, 59, minute)) return std::nullopt;
    int64_t nanos = hour * kNanosPerHour + minute * kNanosPerMinute;
    if (!Take(':')) return needs_seconds ? std::nullopt : std::optional(nanos);
    if (!TakeNumber(2, 59, second)) return std::nullopt;
    nanos += second * kNanosPerSecond;
    if (!Take('.')) return nanos;
    for (int64_t unit = kNanosPerSecond / 10; AtDigit(); unit /= 10, rest_.remove_prefix(1)) {
      nanos += (rest_.front() - '0') * unit;
    }
    return nanos;
  }

  // A date, and the time after it if there is a valid one.
  std::optional<Int128> TakeTimestamp() {
    const std::optional<int32_t> days = TakeDate(kTimestampYearDigits);
    if (!days) return std::nullopt;
    const std::string_view after_date = rest_;
    const bool is_iso = Take('T');
    const std::optional<int64_t> time = is_iso || Take(' ') ? TakeTime(!is_iso) : std::nullopt;
    if (!time) rest_ = after_date;
    return MidnightOf(*days) + time.value_or(0);
  }

  std::optional<TimeZone> TakeZone() {
    Take(' ');
    return TimeZone::Find(std::exchange(rest_, {}));
  }

 private:
  bool AtDigit() const { return !rest_.empty() && rest_.front() >= '0' && rest_.front() <= '9'; }

  std::string_view rest_;
};

// Writes the last `width` digits of a number that is not negative.
void WriteDigits(int64_t value, size_t width, char* to) {
  auto rest = static_cast<uint32_t>(value);
  for (size_t i = width; i-- > 0; rest /= 10) to[i] = static_cast<char>('0' + rest % 10);
}

// Appends " hh:mm:ss" and a fraction of at least `least_digits` digits.
void AppendTime(int64_t nanos_of_day, size_t least_digits, std::string& out) {
  auto text = std::to_array(" hh:mm:ss.nnnnnnnnn");
  constexpr size_t kFractionAt = 10;
  const int64_t seconds = nanos_of_day / kNanosPerSecond;
  WriteDigits(seconds / 3600, 2, &text[1]);
  WriteDigits(seconds / 60 % 60, 2, &text[4]);
  WriteDigits(seconds % 60, 2, &text[7]);
  WriteDigits(nanos_of_day % kNanosPerSecond, kNanoDigits, &text[kFractionAt]);
  size_t digits = kNanoDigits;
  while (digits > least_digits && text[kFractionAt + digits - 1] == '0') --digits;
  out.append(text.data(), digits == 0 ? kFractionAt - 1 : kFractionAt + digits);
}

void AppendWallClock(Int128 timestamp, size_t least_digits, std::string& out) {
  const auto [days, nanos] = SplitNanos(timestamp, kNanosPerDay);
  AppendDate(days, out);
  AppendTime(nanos, least_digits, out);
}

// A time alone, with fields of two digits, is on the process's current day. TimestampUtils takes
// any text of ten characters for a date.
std::optional<Int128> TodayAt(std::string_view text) {
  if (text.size() < 5 || text[2] != ':' || text.size() == 10 ||
      (text.size() > 5 && (text.size() < 8 || text[5] != ':' || text[7] == '.'))) {
    return std::nullopt;
  }
  Scanner scanner(text);
  const std::optional<int64_t> time = scanner.TakeTime(/*needs_seconds=*/false);
  if (!time || !scanner.AtEnd()) return std::nullopt;
  static const TimeZone kZone = TimeZone::OfSession(Settings());
  const std::chrono::nanoseconds now = std::chrono::system_clock::now().time_since_epoch();
  return MidnightOf(DateOf(kZone.ToWallClock(now.count()))) + *time;
}

}  // namespace

std::optional<int32_t> ParseDate(std::string_view text) {
  return Scanner(text).TakeDate(kDateYearDigits);
}

std::optional<Int128> ParseTimestamp(std::string_view text) {
  Scanner scanner(text);
  const std::optional<Int128> timestamp = scanner.TakeTimestamp();
  return scanner.AtEnd() ? timestamp : std::nullopt;
}

std::optional<Int128> ParseInstant(std::string_view text, const TimeZone& zone) {
  Scanner scanner(text);
  const std::optional<Int128> wall_clock = scanner.TakeTimestamp();
  if (!wall_clock) return std::nullopt;
  if (scanner.AtEnd()) return zone.ToInstant(*wall_clock);
  const std::optional<TimeZone> written = scanner.TakeZone();
  return written ? std::optional(written->ToInstant(*wall_clock)) : std::nullopt;
}

std::optional<Int128> ParseTimestampIgnoringZone(std::string_view text) {
  Scanner scanner(text);
  const std::optional<Int128> wall_clock = scanner.TakeTimestamp();
  if (!wall_clock) return TodayAt(Trim(text));
  if (scanner.AtEnd() || scanner.TakeZone()) return wall_clock;
  // TimestampUtils.stringToTimestamp ends by trying the text as a date.
  const std::optional<int32_t> days = ParseDate(text);
  return days ? std::optional(MidnightOf(*days)) : std::nullopt;
}

std::optional<int32_t> ParseYearMonthInterval(std::string_view text) {
  Scanner scanner(text);
  const int sign = scanner.TakeSign();
  int64_t years = 0;
  int64_t months = 0;
  if (!scanner.TakeNumber(10, INT32_MAX / 12 - 1, years) || !scanner.Take('-') ||
      !scanner.TakeNumber(10, 11, months) || !scanner.AtEnd()) {
    return std::nullopt;
  }
  return static_cast<int32_t>(sign * (years * 12 + months));
}

std::optional<Int128> ParseDayTimeInterval(std::string_view text) {
  Scanner scanner(text);
  const int sign = scanner.TakeSign();
  int64_t days = 0;
  if (!scanner.TakeNumber(10, INT32_MAX, days) || !scanner.Take(' ')) return std::nullopt;
  const std::optional<int64_t> time = scanner.TakeTime(/*needs_seconds=*/true);
  if (!time || !scanner.AtEnd()) return std::nullopt;
  return sign * (MidnightOf(days) + *time);
}

void AppendDate(int64_t days, std::string& out) {
  const CivilDate date = CivilFromDays(days);
  const int64_t year = std::abs(int64_t{date.year});
  // Java's pattern `uuuu` signs a year that is negative or has more than four digits.
  if (date.year < 0 || year > 9999) out += date.year < 0 ? '-' : '+';
  if (year > 9999) AppendInteger(year / 10'000, out);
  // To copy digits that were just written would stall the processor.
  constexpr std::string_view kForm = "yyyy-mm-dd";
  char* const text = &out.append(kForm).end()[-std::ssize(kForm)];
  WriteDigits(year, 4, text);
  WriteDigits(date.month, 2, text + 5);
  WriteDigits(date.day, 2, text + 8);
}

void AppendTimestamp(Int128 timestamp, std::string& out) { AppendWallClock(timestamp, 0, out); }

void AppendInstant(Int128 instant, const TimeZone& zone, std::string& out) {
  AppendWallClock(zone.ToWallClock(instant), 1, out);
  out += ' ';
  out += zone.name();
}

void AppendYearMonthInterval(int32_t months, std::string& out) {
  if (months < 0) out += '-';
  AppendInteger(std::abs(months / 12), out);
  out += '-';
  AppendInteger(std::abs(months % 12), out);
}

void AppendDayTimeInterval(Int128 nanos, std::string& out) {
  if (nanos < 0) out += '-';
  const auto [days, time] = SplitNanos(static_cast<Int128>(Magnitude(nanos)), kNanosPerDay);
  AppendInteger(days, out);
  AppendTime(time, kNanoDigits, out);
}

}  // namespace skep
