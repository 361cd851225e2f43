#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "common/strings.h"

namespace skep {

// A session's configuration. Any key can be set; each reader states the default of its own keys.
// The typed getters throw kInvalidSetting, naming the key, for a value that does not parse.
class Settings {
 public:
  void Set(std::string key, std::string value);
  void Reset(std::string_view key);

  std::optional<std::string_view> Find(std::string_view key) const;
  std::string GetString(std::string_view key, std::string_view fallback) const;
  bool GetBool(std::string_view key, bool fallback) const;
  int64_t GetInt(std::string_view key, int64_t fallback) const;
  // Accepts a plain count or one with a unit, such as 512m or 4GB.
  int64_t GetBytes(std::string_view key, int64_t fallback) const;

  const Properties& all() const { return values_; }

 private:
  Properties values_;
};

}  // namespace skep
