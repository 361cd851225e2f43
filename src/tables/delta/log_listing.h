#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "fs/file_system.h"

// Which files of _delta_log make up a version. These rules need only the folder's listing.
namespace skep::delta {

// A checkpoint, if any, and what came after it.
struct LogSegment {
  int64_t version = 0;
  std::vector<FileStatus> checkpoint;  // all of its parts
  std::vector<FileStatus> commits;     // and compacted runs of commits, oldest first
};

// When a table began to record its commits' times in the commits themselves.
struct InCommitTimes {
  int64_t first_version = 0;
  std::optional<int64_t> first_millis;  // absent if it always has
  std::function<int64_t(const FileStatus& commit)> read_millis;
};

class LogListing {
 public:
  // Ignores foreign files and incomplete checkpoints. `_last_checkpoint` is only a hint, which a
  // whole listing makes needless.
  explicit LogListing(std::span<const FileStatus> files);

  bool empty() const { return commits_.empty() && checkpoints_.empty(); }

  // The latest version by default. Throws if the version does not exist or the log has a gap.
  LogSegment SegmentFor(std::optional<int64_t> version) const;

  // From now on, segments have only the commits themselves.
  void IgnoreCompactedFiles() { compacted_.clear(); }

  // The last version that was committed no later than `millis`. Throws if there is none.
  int64_t VersionAt(int64_t millis, const std::optional<InCommitTimes>& in_commit) const;

 private:
  std::map<int64_t, FileStatus> commits_;
  std::map<int64_t, std::vector<FileStatus>> checkpoints_;
  std::map<int64_t, std::map<int64_t, FileStatus>> compacted_;  // by first, then last version
};

}  // namespace skep::delta
