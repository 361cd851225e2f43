#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "types/value.h"

namespace skep {

class Settings;

// A zone's rules. Cheap to copy, and safe on any thread.
class TimeZone {
 public:
  TimeZone();  // UTC
  // Takes what Java's ZoneId does, and its short ids such as PST. Throws kInvalidValue.
  static TimeZone Named(std::string_view name);
  static std::optional<TimeZone> Find(std::string_view name);
  // `hive.local.time.zone`, by default the process's zone.
  static TimeZone OfSession(const Settings& settings);

  const std::string& name() const;
  bool IsUtc() const;
  // Seconds east of UTC at an instant.
  int32_t OffsetAt(int64_t epoch_seconds) const;
  // Both count nanoseconds since 1970. Gaps and overlaps resolve as in Java's ZonedDateTime.
  Int128 ToWallClock(Int128 instant) const;
  Int128 ToInstant(Int128 wall_clock) const;

 private:
  class Rules;
  std::shared_ptr<const Rules> rules_;
};

}  // namespace skep
