#include "tables/delta/file_statistics.h"

#include <fmt/format.h>
#include <simdjson.h>

#include <cmath>
#include <limits>

#include "common/strings.h"
#include "tables/delta/log_values.h"
#include "types/calendar.h"
#include "types/datetime_text.h"
#include "types/decimal.h"

namespace skep::delta {
namespace {

using Json = simdjson::ondemand::value;

std::optional<int64_t> Count(Json json) {
  int64_t count = 0;
  return json.get(count) == simdjson::SUCCESS && count >= 0 ? std::optional(count) : std::nullopt;
}

Value ParseBound(Json json, const Type& type) {
  static const TimeZone kUtc;
  std::string_view text;
  if (json.type() == simdjson::ondemand::json_type::string) {
    text = json.get_string();
  } else if (type.IsNumeric() || type.Is(TypeKind::kBoolean)) {
    text = Trim(json.raw_json_token());
  } else {
    return {};
  }
  // An instant without a zone was written in one that is not known.
  if (type.Is(TypeKind::kInstant) && ParseTimestamp(text)) return {};
  return ParseLogValue(text, type, kUtc).value_or(Value());
}

void ParseGroup(std::string_view group, Json json, std::span<const SkippingColumn> columns,
                LoggedStatistics& out) {
  if (json.is_null()) return;
  size_t left = columns.size();
  for (simdjson::ondemand::field field : json.get_object()) {
    std::string_view name = field.escaped_key();
    if (name.find('\\') != std::string_view::npos) name = field.unescaped_key(false);
    for (size_t i = 0; i < columns.size(); ++i) {
      const Field& column = columns[i].stored;
      if (name.size() != column.name.size() || !EqualsIgnoreCase(name, column.name)) continue;
      if (group == "nullCount") {
        out.columns[i].nulls = Count(field.value());
      } else {
        (group == "minValues" ? out.columns[i].min : out.columns[i].max) =
            ParseBound(field.value(), column.type);
      }
      if (--left == 0) return;
      break;
    }
  }
}

Value ParseStruct(simdjson::ondemand::object object, const Type& type) {
  std::vector<Value> values(type.children().size());
  for (simdjson::ondemand::field field : object) {
    const std::optional<size_t> index = type.FindField(field.unescaped_key(false).value());
    if (!index) continue;
    const Type& child = type.child(*index);
    if (Json json = field.value(); !child.Is(TypeKind::kStruct)) {
      values[*index] = ParseBound(json, child);
    } else if (json.type() == simdjson::ondemand::json_type::object) {
      values[*index] = ParseStruct(json, child);
    }
  }
  return Value::Items(std::move(values));
}

// Writers keep a prefix of a long string. Spark ends a cut maximum with U+FFFD, which emoji sort
// above; it also stands for invalid bytes, and a '?' before it for half of a surrogate pair.
std::optional<Value> TrustedText(std::string text, Side side) {
  const size_t unreliable = text.find("\xEF\xBF\xBD");
  if (unreliable == std::string::npos) {
    if (side == Side::kMax) text += '\xFF';
    return Value::Bytes(std::move(text));
  }
  text.resize(unreliable);
  if (side == Side::kMin) return Value::Bytes(std::move(text));
  if (text.ends_with('?')) text.pop_back();
  if (text.empty()) return std::nullopt;
  ++text.back();
  return Value::Bytes(std::move(text));
}

// Bounds are cut to milliseconds. Delta 3.2 also cut zone offsets to minutes, which all have been
// since 1972, and before 1900 writers disagree on calendars and local mean times.
Int128 TimestampSlack(Int128 nanos) {
  if (nanos < MidnightOf(DaysFromCivil({.year = 1900}))) return MidnightOf(31);
  return nanos < MidnightOf(DaysFromCivil({.year = 1973})) ? kNanosPerMinute + kNanosPerMilli
                                                           : kNanosPerMilli;
}

// A value that is surely at or beyond the column's true bound.
std::optional<Value> TrustedBound(const Value& bound, const Type& type, Side side) {
  if (bound.IsNull()) return std::nullopt;
  const int outwards = static_cast<int>(side);
  switch (type.kind()) {
    case TypeKind::kString:
      return TrustedText(bound.bytes(), side);
    case TypeKind::kBinary:  // writers do not agree on its text
      return std::nullopt;
    case TypeKind::kDecimal:  // delta-rs takes decimals through doubles
      return Value::Wide(bound.wide() +
                         outwards * static_cast<Int128>(Magnitude(bound.wide()) >> 48));
    case TypeKind::kFloat:
    case TypeKind::kDouble: {
      // The digits may be those of a float, from before the column was widened.
      if (!(std::abs(bound.real()) < std::numeric_limits<float>::max())) return std::nullopt;
      return Value::Real(std::nextafter(static_cast<float>(bound.real()),
                                        static_cast<float>(outwards) * HUGE_VALF));
    }
    case TypeKind::kDate:
      return bound.integer() < kFirstGregorianDay + 31
                 ? Value::Integer(bound.integer() + outwards * 31L)
                 : bound;
    case TypeKind::kTimestamp:
    case TypeKind::kInstant:
      return Value::Wide(bound.wide() + outwards * TimestampSlack(bound.wide()));
    default:
      return bound;
  }
}

}  // namespace

void ParseStatistics(std::string_view json, std::span<const SkippingColumn> columns,
                     LoggedStatistics& out) {
  const auto forget = [&] {
    out.records.reset();
    out.columns.assign(columns.size(), {});
  };
  forget();
  if (json.empty()) return;
  thread_local simdjson::ondemand::parser parser;
  thread_local std::string padded;
  padded.reserve(json.size() + simdjson::SIMDJSON_PADDING);
  padded.assign(json);
  try {
    simdjson::ondemand::document document =
        parser.iterate(padded.data(), json.size(), padded.capacity());
    for (simdjson::ondemand::field field : document.get_object()) {
      const std::string_view key = field.escaped_key();
      if (key == "numRecords") {
        out.records = Count(field.value());
        if (columns.empty()) return;
      } else if (!columns.empty() &&
                 (key == "minValues" || key == "maxValues" || key == "nullCount")) {
        ParseGroup(key, field.value(), columns, out);
      }
    }
  } catch (const simdjson::simdjson_error&) {
    forget();
  }
}

ColumnStatistics Trusted(const LoggedStatistics& statistics, size_t column, const Type& type) {
  const LoggedColumn& logged = statistics.columns[column];
  // A file that is all NULL stays so when rows are deleted. A count of no NULLs is not trusted:
  // logs exist that give one for a column which the file lacks.
  return {.min = TrustedBound(logged.min, type, Side::kMin),
          .max = TrustedBound(logged.max, type, Side::kMax),
          .may_have_value = !logged.nulls || logged.nulls != statistics.records};
}

bool MayMatch(const ColumnStatistics& known, const SkippingColumn& column) {
  // NaN sorts highest, yet some writers leave it out of the maximum.
  return column.predicate.MayMatch(known) ||
         (column.stored.type.IsFloating() && known.may_have_value &&
          column.predicate.Allows(Value::Real(std::numeric_limits<double>::quiet_NaN())));
}

Value ParseStatisticsAs(std::string_view json, const Type& type) {
  thread_local simdjson::ondemand::parser parser;
  try {
    const simdjson::padded_string padded(json);
    simdjson::ondemand::document document = parser.iterate(padded);
    return ParseStruct(document.get_object(), type);
  } catch (const simdjson::simdjson_error&) {
    return {};
  }
}

std::string WithWideBounds(std::string_view json, int64_t records) {
  std::string groups;
  try {
    simdjson::ondemand::parser parser;
    const simdjson::padded_string padded(json);
    simdjson::ondemand::document document = parser.iterate(padded);
    for (simdjson::ondemand::field field : document.get_object()) {
      const std::string_view key = field.escaped_key();
      if (key == "minValues" || key == "maxValues" || key == "nullCount") {
        groups += fmt::format(",\"{}\":{}", key, field.value().raw_json().value());
      }
    }
  } catch (const simdjson::simdjson_error&) {
    groups.clear();
  }
  return fmt::format(R"({{"numRecords":{}{},"tightBounds":false}})", records, groups);
}

}  // namespace skep::delta
