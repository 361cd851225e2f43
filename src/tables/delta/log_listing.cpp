#include "tables/delta/log_listing.h"

#include <algorithm>
#include <ranges>

#include "common/error.h"
#include "common/strings.h"
#include "types/number_text.h"

namespace skep::delta {
namespace {

constexpr size_t kVersionDigits = 20;
constexpr size_t kPartDigits = 10;
constexpr size_t kUuidLength = 36;

std::optional<int64_t> PaddedNumber(std::string_view text, size_t digits) {
  if (text.size() != digits || text.find_first_not_of("0123456789") != std::string_view::npos) {
    return std::nullopt;
  }
  // The largest number is left out so that every version has a next one.
  const std::optional<int64_t> number = ParseInteger(text);
  return number == INT64_MAX ? std::nullopt : number;
}

// `pieces` are those of a file's name, between its dots.
bool IsWholeCheckpoint(std::span<const std::string_view> pieces) {
  if (pieces.size() == 3) return pieces[2] == "parquet";
  return pieces.size() == 4 && pieces[2].size() == kUuidLength &&
         (pieces[3] == "parquet" || pieces[3] == "json");
}

}  // namespace

std::optional<int64_t> VersionInName(std::string_view name) {
  return PaddedNumber(name.substr(0, name.find('.')), kVersionDigits);
}

LogListing::LogListing(std::span<const FileStatus> files) {
  // By version and count of parts, then by part: rival writers may leave several sets.
  std::map<std::pair<int64_t, int64_t>, std::map<int64_t, FileStatus>> part_sets;
  for (const FileStatus& file : files) {
    const std::vector<std::string_view> pieces = SplitAt(BaseName(file.path), '.');
    const std::optional<int64_t> version = VersionInName(pieces[0]);
    if (!version || file.is_directory || pieces.size() < 2) continue;
    if (pieces.size() == 2 && pieces[1] == "json") {
      commits_.emplace_hint(commits_.end(), *version, file);
    } else if (file.size == 0) {
      continue;  // left by a writer that failed
    } else if (pieces.size() == 4 && pieces[2] == "compacted" && pieces[3] == "json") {
      const std::optional<int64_t> last = PaddedNumber(pieces[1], kVersionDigits);
      if (last && *last >= *version) compacted_[*version][*last] = file;
    } else if (pieces[1] == "checkpoint" && IsWholeCheckpoint(pieces)) {
      checkpoints_[*version] = {file};
    } else if (pieces[1] == "checkpoint" && pieces.size() == 5 && pieces[4] == "parquet") {
      const std::optional<int64_t> part = PaddedNumber(pieces[2], kPartDigits);
      const std::optional<int64_t> count = PaddedNumber(pieces[3], kPartDigits);
      if (part && count && *part >= 1 && *part <= *count) {
        part_sets[{*version, *count}][*part] = file;
      }
    }
  }
  for (const auto& [key, parts] : part_sets) {
    const auto [version, count] = key;
    if (std::ssize(parts) != count || checkpoints_.contains(version)) continue;
    for (const auto& [number, file] : parts) checkpoints_[version].push_back(file);
  }
}

LogSegment LogListing::SegmentFor(std::optional<int64_t> version) const {
  const int64_t latest = std::max(commits_.empty() ? -1 : commits_.rbegin()->first,
                                  checkpoints_.empty() ? -1 : checkpoints_.rbegin()->first);
  LogSegment segment{.version = version.value_or(latest)};
  if (segment.version < 0 || segment.version > latest) {
    throw Error(ErrorCode::kSemantic, "The Delta table has no version {}: its latest is {}",
                segment.version, latest);
  }
  int64_t next = 0;
  if (auto after = checkpoints_.upper_bound(segment.version); after != checkpoints_.begin()) {
    segment.checkpoint = std::prev(after)->second;
    segment.checkpoint_version = std::prev(after)->first;
    next = segment.checkpoint_version + 1;
  }
  while (next <= segment.version) {
    if (const auto runs = compacted_.find(next); runs != compacted_.end()) {
      if (auto after = runs->second.upper_bound(segment.version); after != runs->second.begin()) {
        segment.commits.push_back(std::prev(after)->second);
        next = std::prev(after)->first + 1;
        continue;
      }
    }
    const auto commit = commits_.find(next);
    if (commit != commits_.end()) {
      segment.commits.push_back(commit->second);
      ++next;
    } else if (const auto later = checkpoints_.upper_bound(next - 1); later != checkpoints_.end()) {
      throw Error(ErrorCode::kFileNotFound,
                  "Version {} of the Delta table can no longer be read: commit {} has been removed "
                  "from its log, and the next checkpoint is at version {}",
                  segment.version, next, later->first);
    } else {
      throw Error(ErrorCode::kCorruptFile, "The Delta log has a gap: commit {} is missing", next)
          .Remedy(fmt::format("Restore _delta_log/{:020}.json.", next));
    }
  }
  return segment;
}

std::optional<int64_t> LogListing::LastGap() const {
  if (commits_.empty()) return std::nullopt;
  int64_t expected = commits_.rbegin()->first;
  for (const auto& [version, file] : std::views::reverse(commits_)) {
    if (version != expected) return expected;
    --expected;
  }
  return std::nullopt;
}

std::map<int64_t, int64_t> LogListing::FileTimes() const {
  std::map<int64_t, int64_t> times;
  int64_t time = INT64_MIN;
  for (const auto& [version, file] : commits_) {
    time = std::max(time + 1, file.modified_millis);
    times.emplace_hint(times.end(), version, time);
  }
  return times;
}

std::optional<int64_t> LogListing::VersionAt(int64_t millis,
                                             const std::optional<InCommitTimes>& in_commit) const {
  std::optional<int64_t> found;
  if (in_commit && millis >= in_commit->first_millis.value_or(millis)) {
    const auto recorded = commits_.lower_bound(in_commit->first_version);
    const auto after = std::partition_point(recorded, commits_.end(), [&](const auto& commit) {
      return in_commit->read_millis(commit.second) <= millis;
    });
    if (after != recorded) found = std::prev(after)->first;
    return found;
  }
  for (const auto& [version, time] : FileTimes()) {
    if (time > millis || (in_commit && version >= in_commit->first_version)) break;
    found = version;
  }
  return found;
}

}  // namespace skep::delta
