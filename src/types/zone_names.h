#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "types/time_zone.h"

namespace skep {

// English names of time zones, such as PDT and Pacific Daylight Time. Loads them on first use.
// For one thread.
class ZoneNames {
 public:
  ZoneNames();
  ZoneNames(ZoneNames&& other) noexcept;
  ZoneNames& operator=(ZoneNames&& other) noexcept;
  ~ZoneNames();

  // What a zone is called at an instant or, without one, all year. Always pass the same zone.
  const std::string& NameOf(const TimeZone& zone, std::optional<int64_t> epoch_seconds, bool full);

  struct Named {
    size_t length = 0;
    TimeZone zone;
    // The offset that the name itself implies: -8 hours for PST, even in July.
    int32_t offset = 0;
  };
  // The zone whose name or abbreviation starts the text.
  std::optional<Named> Find(std::string_view text);

 private:
  struct Tables;
  Tables& tables();

  std::unique_ptr<Tables> tables_;
};

}  // namespace skep
