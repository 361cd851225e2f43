#include "formats/serde/timestamp_formats.h"

#include "common/error.h"
#include "types/calendar.h"
#include "types/datetime_text.h"
#include "types/number_text.h"

namespace skep {
namespace {

// Commas separate the patterns, unless a backslash is before them.
std::vector<std::string> SplitPatterns(std::string_view text) {
  std::vector<std::string> patterns(1);
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == ',') {
      patterns.emplace_back();
      continue;
    }
    if (text[i] == '\\' && i + 1 < text.size()) ++i;
    patterns.back() += text[i];
  }
  std::erase(patterns, "");
  return patterns;
}

}  // namespace

TimestampFormats::TimestampFormats(const Properties& properties) {
  for (std::string& pattern : SplitPatterns(Lookup(properties, "timestamp.formats").value_or(""))) {
    if (pattern == "millis") {
      takes_millis_ = true;
      continue;
    }
    if (pattern == "iso8601")
      pattern = "yyyy-MM-dd'T'HH:mm:ss[.SSSSSSSSS][.SSSSSS][.SSS][.SS][.S]XXX";
    if (pattern == "rfc1123") pattern = "[EEE, ]d MMM yyyy HH:mm[:ss] [Z][z]";
    const DatePattern& added =
        patterns_.emplace_back(pattern, DateDialect{.fills_missing_fields = true});
    if (!added.problem().empty()) {
      throw Error(ErrorCode::kInvalidSetting, "The pattern '{}' of timestamp.formats is wrong: {}",
                  pattern, added.problem());
    }
  }
}

std::optional<Int128> TimestampFormats::Parse(std::string_view text) {
  if (takes_millis_) {
    constexpr int64_t kMaxMillis = 253'402'300'800'000;  // the year 10000
    const std::optional<int64_t> millis = ParseInteger(text);
    if (millis && *millis > -kMaxMillis && *millis < kMaxMillis)
      return Int128{*millis} * kNanosPerMilli;
  }
  for (DatePattern& pattern : patterns_) {
    if (const auto instant = pattern.Parse(text)) {
      return *instant - SplitNanos(*instant, kNanosPerMilli).nanos;
    }
  }
  // A date alone is no timestamp in a file, though a CAST takes it (LazyTimestamp).
  return text.find(':') == std::string_view::npos ? std::nullopt : ParseTimestamp(text);
}

}  // namespace skep
