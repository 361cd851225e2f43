#include "tables/acid/folders.h"

#include <algorithm>
#include <charconv>
#include <tuple>

#include "common/error.h"
#include "common/strings.h"

namespace skep::acid {
namespace {

std::optional<int64_t> ParseNumber(std::string_view text) {
  int64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

bool RemovePrefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

size_t CountBetween(const std::set<int64_t>& ids, int64_t first, int64_t last) {
  return std::distance(ids.lower_bound(first), ids.upper_bound(last));
}

// A compacted base holds every earlier write, so none of them may still be open. The base of an
// overwrite holds only its own.
bool IsUsable(const Folder& base, const ValidIds& writes) {
  if (!base.compaction) return writes.IsCommitted(base.last_write);
  return base.last_write <= writes.high_water_mark &&
         (writes.open.empty() || base.last_write < *writes.open.begin());
}

std::optional<Folder> ChooseBase(const std::vector<Folder>& bases, const ValidIds& writes) {
  std::optional<Folder> best;
  const Folder* too_new = nullptr;
  for (const Folder& base : bases) {
    if (!IsUsable(base, writes)) {
      if (base.compaction) too_new = &base;
    } else if (!best || std::tie(base.last_write, base.compaction) >
                            std::tie(best->last_write, best->compaction)) {
      best = base;
    }
  }
  if (!best && too_new != nullptr) {
    throw Error(ErrorCode::kFileNotFound,
                "The table's history for this snapshot has been compacted into {}", too_new->name)
        .Remedy("Run the statement again.");
  }
  return best;
}

// Wider ranges come first, and of two compactions of one range, the later.
bool ReadsBefore(const Folder& left, const Folder& right) {
  return std::tie(left.first_write, right.last_write, left.statement, left.kind, right.compaction) <
         std::tie(right.first_write, left.last_write, right.statement, right.kind, left.compaction);
}

// Another statement of the same write, or the delete delta that goes with a delta.
bool Complements(const Folder& kept, const Folder& next) {
  if (next.first_write != kept.first_write || next.last_write != kept.last_write) return false;
  return next.statement == kept.statement ? next.kind != kept.kind : kept.statement.has_value();
}

}  // namespace

bool ValidIds::AllCommitted(int64_t first, int64_t last) const {
  return last <= high_water_mark && CountBetween(open, first, last) == 0 &&
         CountBetween(aborted, first, last) == 0;
}

bool ValidIds::AnyCommitted(int64_t first, int64_t last) const {
  last = std::min(last, high_water_mark);
  return first <= last && CountBetween(open, first, last) + CountBetween(aborted, first, last) <=
                              static_cast<uint64_t>(last) - static_cast<uint64_t>(first);
}

std::optional<Folder> ParseFolder(std::string_view name) {
  Folder folder{.name = std::string(name)};
  if (RemovePrefix(name, "delta_")) {
    folder.kind = Folder::Kind::kDelta;
  } else if (RemovePrefix(name, "delete_delta_")) {
    folder.kind = Folder::Kind::kDeleteDelta;
  } else if (!RemovePrefix(name, "base_")) {
    return std::nullopt;
  }

  std::vector<int64_t> numbers;
  for (std::string_view part : SplitAt(name, '_')) {
    const bool is_suffix = RemovePrefix(part, "v");
    const std::optional<int64_t> number = ParseNumber(part);
    if (!number || folder.compaction) return std::nullopt;
    if (is_suffix) {
      folder.compaction = number;
    } else {
      numbers.push_back(*number);
    }
  }
  const size_t ids = folder.kind == Folder::Kind::kBase ? 1 : 2;
  if (numbers.size() < ids || numbers.size() > ids + 1) return std::nullopt;
  folder.first_write = numbers[0];
  folder.last_write = numbers[ids - 1];
  if (numbers.size() > ids) folder.statement = numbers.back();
  if (folder.first_write > folder.last_write) return std::nullopt;
  return folder;
}

FolderChoice ChooseFolders(std::vector<Folder> folders, const Visibility& visibility) {
  std::vector<Folder> bases;
  std::vector<Folder> deltas;
  for (Folder& folder : folders) {
    if (folder.compaction && !visibility.transactions.IsCommitted(*folder.compaction)) continue;
    (folder.kind == Folder::Kind::kBase ? bases : deltas).push_back(std::move(folder));
  }
  std::ranges::sort(deltas, ReadsBefore);

  FolderChoice choice{.base = ChooseBase(bases, visibility.writes)};
  int64_t covered = choice.base ? choice.base->last_write : -1;
  for (Folder& delta : deltas) {
    const bool extends =
        delta.last_write > covered &&
        visibility.writes.AnyCommitted(std::max(covered + 1, delta.first_write), delta.last_write);
    if (extends || (!choice.deltas.empty() && Complements(choice.deltas.back(), delta))) {
      covered = delta.last_write;
      choice.deltas.push_back(std::move(delta));
    }
  }
  return choice;
}

std::optional<int32_t> BucketOfFile(std::string_view name) {
  constexpr int64_t kMaxBucket = 4095;
  RemovePrefix(name, "bucket_");
  const std::optional<int64_t> number = ParseNumber(name.substr(0, name.find('_')));
  if (!number || *number < 0 || *number > kMaxBucket) return std::nullopt;
  return static_cast<int32_t>(*number);
}

}  // namespace skep::acid
