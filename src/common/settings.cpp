#include "common/settings.h"

#include <charconv>
#include <limits>
#include <utility>

#include "common/error.h"

namespace skep {
namespace {

Error Invalid(std::string_view key, std::string_view value, std::string_view expected) {
  return {ErrorCode::kInvalidSetting, "{} is '{}', but must be {}", key, value, expected};
}

// Takes a leading integer off `text`.
std::optional<int64_t> TakeInteger(std::string_view& text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  int64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc()) return std::nullopt;
  text.remove_prefix(end - text.data());
  return number;
}

// The power of two that a unit such as "k", "MB" or "GiB" stands for.
std::optional<int> UnitShift(std::string_view text) {
  const std::string unit = ToLower(Trim(text));
  if (unit.empty() || unit == "b") return 0;
  const size_t rank = std::string_view("kmgtp").find(unit[0]);
  const std::string_view suffix = std::string_view(unit).substr(1);
  if (rank == std::string_view::npos || !(suffix.empty() || suffix == "b" || suffix == "ib")) {
    return std::nullopt;
  }
  return 10 * (static_cast<int>(rank) + 1);
}

}  // namespace

void Settings::Set(std::string key, std::string value) {
  values_.insert_or_assign(std::move(key), std::move(value));
}

void Settings::Reset(std::string_view key) {
  if (const auto found = values_.find(key); found != values_.end()) values_.erase(found);
}

std::optional<std::string_view> Settings::Find(std::string_view key) const {
  return Lookup(values_, key);
}

std::string Settings::GetString(std::string_view key, std::string_view fallback) const {
  return std::string(Find(key).value_or(fallback));
}

bool Settings::GetBool(std::string_view key, bool fallback) const {
  const auto value = Find(key);
  if (!value) return fallback;
  if (EqualsIgnoreCase(Trim(*value), "true")) return true;
  if (EqualsIgnoreCase(Trim(*value), "false")) return false;
  throw Invalid(key, *value, "true or false");
}

int64_t Settings::GetInt(std::string_view key, int64_t fallback) const {
  const auto value = Find(key);
  if (!value) return fallback;
  std::string_view rest = Trim(*value);
  const auto number = TakeInteger(rest);
  if (!number || !rest.empty()) throw Invalid(key, *value, "a whole number");
  return *number;
}

int64_t Settings::GetBytes(std::string_view key, int64_t fallback) const {
  const auto value = Find(key);
  if (!value) return fallback;
  std::string_view rest = Trim(*value);
  const auto number = TakeInteger(rest);
  const auto shift = UnitShift(rest);
  if (!number || !shift || *number < 0 || *number > std::numeric_limits<int64_t>::max() >> *shift) {
    throw Invalid(key, *value, "a size such as 512m or 4GB");
  }
  return *number << *shift;
}

}  // namespace skep
