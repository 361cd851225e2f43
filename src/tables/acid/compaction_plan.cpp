#include "tables/acid/compaction_plan.h"

#include <algorithm>

#include "common/error.h"
#include "types/number_text.h"

namespace skep::acid {
namespace {

bool IsBase(const Folder& folder) { return folder.kind == Folder::Kind::kBase; }

Listing OnlyDeltas(Listing listing) {
  listing.originals.clear();
  std::erase_if(listing.folders, IsBase);
  return listing;
}

int64_t SizeOf(const Listing& listing) {
  int64_t bytes = 0;
  for (const FileStatus& file : ListPlainFiles(listing)) bytes += file.size;
  return bytes;
}

std::optional<double> Threshold(std::string_view key, const Table& table,
                                const Settings& settings) {
  std::optional<std::string_view> text =
      Lookup(table.parameters, fmt::format("compactorthreshold.{}", key));
  if (!text) text = settings.Find(key);
  if (!text) return std::nullopt;
  if (const std::optional<double> value = ParseDouble(*text)) return value;
  throw Error(ErrorCode::kInvalidSetting, "{} must be a number, not '{}'", key, *text);
}

}  // namespace

Listing Compactable(Listing all, const Visibility& visibility) {
  Listing chosen = Choose(std::move(all), visibility);
  std::erase_if(chosen.folders, [&](const Folder& folder) {
    return folder.last_write > visibility.writes.LastSettled();
  });
  return chosen;
}

std::optional<CompactionPlan> PlanCompaction(Listing compactable, const ValidIds& writes,
                                             CompactionType type) {
  Listing deltas = OnlyDeltas(compactable);
  if (type == CompactionType::kMajor) {
    if (deltas.folders.empty() && compactable.originals.empty()) return std::nullopt;
    const int64_t last = writes.LastSettled();
    return CompactionPlan{std::move(compactable), {.first_write = last, .last_write = last}};
  }
  if (deltas.folders.size() < 2) return std::nullopt;
  const Folder& first = deltas.folders.front();
  const Folder& last = deltas.folders.back();
  if (first.compaction && first.compaction == last.compaction) return std::nullopt;
  const Folder output{.kind = Folder::Kind::kDelta,
                      .first_write = first.first_write,
                      .last_write = last.last_write};
  return CompactionPlan{std::move(deltas), output};
}

std::optional<CompactionType> DueCompaction(const Listing& compactable, const Table& table,
                                            const Settings& settings) {
  // Hive checks every five minutes, and Skep after every commit. With no floor, each write to a
  // tiny table would rewrite it.
  constexpr int64_t kLeastDeltaBytes = 1 << 20;
  const Listing deltas = OnlyDeltas(compactable);
  if (deltas.folders.empty()) return std::nullopt;
  Listing base = compactable;
  std::erase_if(base.folders, std::not_fn(IsBase));
  const int64_t base_bytes = SizeOf(base);
  if (base_bytes > 0) {
    const auto share = Threshold("hive.compactor.delta.pct.threshold", table, settings);
    const int64_t delta_bytes = SizeOf(deltas);
    if ((share || delta_bytes >= kLeastDeltaBytes) &&
        static_cast<double>(delta_bytes) > share.value_or(0.1) * static_cast<double>(base_bytes)) {
      return CompactionType::kMajor;
    }
  }
  const auto most = Threshold("hive.compactor.delta.num.threshold", table, settings);
  if (static_cast<double>(deltas.folders.size()) <= most.value_or(10)) return std::nullopt;
  return base_bytes == 0 ? CompactionType::kMajor : CompactionType::kMinor;
}

}  // namespace skep::acid
