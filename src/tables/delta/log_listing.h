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
  int64_t checkpoint_version = -1;
  std::vector<FileStatus> checkpoint;  // all of its parts
  std::vector<FileStatus> commits;     // and compacted runs of commits, oldest first
};

// When a table began to record its commits' times in the commits themselves.
struct InCommitTimes {
  int64_t first_version = 0;
  std::optional<int64_t> first_millis;  // absent if it always has
  std::function<int64_t(const FileStatus& commit)> read_millis;
};

// The version that starts the name of a commit, a checkpoint, a checksum or a compacted file.
std::optional<int64_t> VersionInName(std::string_view name);

class LogListing {
 public:
  // Ignores foreign files and incomplete checkpoints. `_last_checkpoint` is only a hint, which a
  // whole listing makes needless.
  explicit LogListing(std::span<const FileStatus> files);

  bool empty() const { return commits_.empty() && checkpoints_.empty(); }
  const std::map<int64_t, FileStatus>& commits() const { return commits_; }
  const std::map<int64_t, std::vector<FileStatus>>& checkpoints() const { return checkpoints_; }

  // The newest commit that is missing although an older file and a newer one are there.
  std::optional<int64_t> LastGap() const;
  void AddCommit(int64_t version, const FileStatus& file) { commits_[version] = file; }

  // The latest version by default. Throws if the version does not exist or the log has a gap.
  LogSegment SegmentFor(std::optional<int64_t> version) const;

  // From now on, segments have only the commits themselves.
  void IgnoreCompactedFiles() { compacted_.clear(); }

  // By version. Clocks differ between writers, so a commit counts as later than the one before it.
  std::map<int64_t, int64_t> FileTimes() const;

  // The last version that was committed no later than `millis`.
  std::optional<int64_t> VersionAt(int64_t millis,
                                   const std::optional<InCommitTimes>& in_commit) const;

 private:
  std::map<int64_t, FileStatus> commits_;
  std::map<int64_t, std::vector<FileStatus>> checkpoints_;
  std::map<int64_t, std::map<int64_t, FileStatus>> compacted_;  // by first, then last version
};

}  // namespace skep::delta
