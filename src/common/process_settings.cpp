#include "common/process_settings.h"

#include <algorithm>
#include <mutex>

namespace skep {
namespace {

struct Shared {
  std::mutex mutex;
  std::shared_ptr<const Settings> settings = std::make_shared<Settings>();
};

Shared& TheShared() {
  static Shared shared;
  return shared;
}

}  // namespace

bool IsProcessSetting(std::string_view key) {
  constexpr std::string_view kPrefixes[] = {"fs.",
                                            "dfs.",
                                            "hadoop.",
                                            "skep.jvm.",
                                            "skep.server.",
                                            "skep.threads",
                                            "skep.memory.",
                                            "skep.spark.",
                                            "skep.spill.",
                                            "skep.cache.",
                                            "skep.cluster.task.memory",
                                            "hive.metastore.warehouse.",
                                            "metastore.warehouse."};
  return std::ranges::any_of(kPrefixes, [&](auto prefix) { return key.starts_with(prefix); });
}

bool IsSecretSetting(std::string_view key) {
  constexpr std::string_view kMarks[] = {
      "password",    "passwd",         "secret",      "token",       "access.key",   "accesskey",
      "account.key", "encryption.key", "private.key", "credentials", "connectionurl"};
  const std::string lower = ToLower(key);
  return !lower.ends_with(".provider") && std::ranges::any_of(kMarks, [&](auto mark) {
    return lower.find(mark) != std::string::npos;
  });
}

std::string WithoutSecrets(std::string text, const Settings& settings) {
  // A shorter value is a number or a flag, such as a token's lifetime.
  constexpr size_t kShortestSecret = 6;
  for (const auto& [key, value] : settings.all()) {
    if (value.size() < kShortestSecret || !IsSecretSetting(key)) continue;
    for (size_t at = text.find(value); at != text.npos; at = text.find(value, at + value.size())) {
      text.replace(at, value.size(), value.size(), '*');
    }
  }
  return text;
}

std::shared_ptr<const Settings> ProcessSettings() {
  Shared& shared = TheShared();
  const std::scoped_lock lock(shared.mutex);
  return shared.settings;
}

void SetProcessSetting(std::string_view key, std::optional<std::string_view> value) {
  if (!IsProcessSetting(key)) return;
  Shared& shared = TheShared();
  const std::scoped_lock lock(shared.mutex);
  if (shared.settings->Find(key) == value) return;
  auto changed = std::make_shared<Settings>(*shared.settings);
  if (value) {
    changed->Set(std::string(key), std::string(*value));
  } else {
    changed->Reset(key);
  }
  shared.settings = std::move(changed);
}

void AdoptProcessSettings(Settings& settings) {
  std::vector<std::string> own;
  for (const auto& [key, value] : settings.all()) {
    if (IsProcessSetting(key)) own.push_back(key);
  }
  for (const std::string& key : own) settings.Reset(key);
  const auto shared = ProcessSettings();
  for (const auto& [key, value] : shared->all()) settings.Set(key, value);
}

}  // namespace skep
