#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace skep {

inline constexpr const char* kAccuracy = "COLUMN_STATS_ACCURATE";

// Whether a parameter of a table or partition only measures it, or says when it changed.
inline bool IsStatisticOrTime(std::string_view key) {
  constexpr auto kKeys = std::to_array<std::string_view>(
      {kAccuracy, "numFiles", "numRows", "totalSize", "rawDataSize", "numFilesErasureCoded",
       "transient_lastDdlTime", "last_modified_by", "last_modified_time"});
  return std::ranges::find(kKeys, key) != kKeys.end();
}

}  // namespace skep
