#include "cluster/task_settings.h"

#include <duckdb/common/local_file_system.hpp>
#include <duckdb/main/config.hpp>

#include "common/error.h"
#include "common/parallel.h"
#include "common/process_settings.h"
#include "common/version.h"
#include "types/wire.h"

namespace skep::cluster {
namespace {

// The rest is for Spark's own processes.
constexpr double kShareOfMemory = 0.5;

bool IsLocal(std::string_view key) {
  return key.starts_with("skep.") && !key.starts_with("skep.cluster.") && IsProcessSetting(key);
}

}  // namespace

void PutSettings(const Settings& settings, WireWriter& out) {
  Properties sent = settings.all();
  std::erase_if(sent, [](const auto& entry) {
    // Of the secrets, a task needs only those for storage.
    return IsLocal(entry.first) || (IsSecretSetting(entry.first) && !IsProcessSetting(entry.first));
  });
  sent["hive.local.time.zone"] = TimeZone::OfSession(settings).name();
  out.Put(std::string_view(kVersion), sent);
}

Settings GetSettings(WireReader& in, const Properties& local) {
  if (const auto version = in.Get<std::string_view>(); version != kVersion) {
    throw Error(ErrorCode::kUnsupported, "A task of Skep {} cannot run on Skep {}", version,
                kVersion)
        .Remedy("Install the same version of skepdb on all machines.");
  }
  Settings settings;
  for (auto& [key, value] : in.Get<Properties>()) {
    SetProcessSetting(key, value);
    settings.Set(key, std::move(value));
  }
  for (const auto& [key, value] : local) settings.Set(key, value);
  if (const auto memory = settings.Find("skep.cluster.task.memory")) {
    settings.Set("skep.memory.limit", std::string(*memory));
  }
  return settings;
}

Properties ShareOfMachine(int64_t threads) {
  duckdb::LocalFileSystem files;
  const auto memory = static_cast<double>(duckdb::DBConfig::GetSystemAvailableMemory(files));
  const double share =
      std::min(1.0, static_cast<double>(threads) / static_cast<double>(ProcessorCount()));
  return {
      {"skep.threads", std::to_string(threads)},
      {"skep.memory.limit", std::to_string(static_cast<int64_t>(memory * share * kShareOfMemory))}};
}

Properties LocalSettings(const Settings& settings) {
  Properties local = settings.all();
  std::erase_if(local, [](const auto& entry) { return !IsLocal(entry.first); });
  return local;
}

}  // namespace skep::cluster
