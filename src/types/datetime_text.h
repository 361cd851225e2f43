#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "types/time_zone.h"
#include "types/value.h"

// Hive's default text for dates, times and intervals, in the units of Value. The parsers ignore
// blanks at both ends, and give nullopt for bad text or a date that does not exist.
namespace skep {

// y-m-d, and ignores whatever follows, unless it is a digit.
std::optional<int32_t> ParseDate(std::string_view text);
// y-m-d, then optionally " h:m:s[.fraction]" or "Th:m[:s[.fraction]]". Refuses a zone.
std::optional<Int128> ParseTimestamp(std::string_view text);
// The same, then optionally a zone's name or offset, which `zone` stands in for.
std::optional<Int128> ParseInstant(std::string_view text, const TimeZone& zone);
// As CAST to TIMESTAMP: drops a zone, and gives midnight for a date that no valid time follows.
std::optional<Int128> ParseTimestampIgnoringZone(std::string_view text);
// [-]years-months
std::optional<int32_t> ParseYearMonthInterval(std::string_view text);
// [-]days h:m:s[.fraction]
std::optional<Int128> ParseDayTimeInterval(std::string_view text);

void AppendDate(int64_t days, std::string& out);
// "2020-01-02 03:04:05.06", with no zeros at the end of the fraction.
void AppendTimestamp(Int128 timestamp, std::string& out);
// "2020-01-02 03:04:05.0 US/Pacific"
void AppendInstant(Int128 instant, const TimeZone& zone, std::string& out);
void AppendYearMonthInterval(int32_t months, std::string& out);
// "1 02:03:04.000000000"
void AppendDayTimeInterval(Int128 nanos, std::string& out);

}  // namespace skep
