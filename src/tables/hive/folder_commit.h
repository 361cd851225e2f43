#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tables/hive/staging.h"

namespace skep {

struct StagedFile {
  std::string path;
  // Such as 000003_0.gz. If that is taken, the file becomes 000003_0_copy_1.gz, and so on.
  std::string name;
};

// As Hive's Hive.mvFile names copies: the mark goes before the last extension.
std::string CopyName(std::string_view name, size_t copy);

struct FolderChange {
  std::string folder;
  bool replace = false;  // whether the visible entries that it has now go away
  std::vector<StagedFile> files;
};

// Makes staged files visible, all or none. A commit is a list of renames, in which replaced files
// move into the staging folder. The list is first written to a journal, whose removal is the commit
// point; until then a failure, or the next process to come after a crash, undoes it.
class FolderCommit {
 public:
  // Waits until no other commit runs under the staging's root, and undoes one that crashed.
  explicit FolderCommit(Staging& staging);
  // Undoes Apply, unless Finish was called.
  ~FolderCommit();
  FolderCommit(const FolderCommit&) = delete;
  FolderCommit& operator=(const FolderCommit&) = delete;

  bool undid_crash() const { return undid_crash_; }
  // At most once.
  void Apply(std::span<const FolderChange> changes);
  void Finish();

  struct Move {
    std::string from;
    std::string to;
  };

 private:
  void Plan(const FolderChange& change);

  Staging& staging_;
  std::unique_ptr<DirectoryLock> lock_;
  bool undid_crash_ = false;
  bool finished_ = false;
  std::vector<Move> moves_;
  std::vector<std::string> created_folders_;
};

// For readers: waits for a running commit under `root`, or undoes a crashed one and returns true.
bool SettleCommits(std::string_view root);

// For readers: keeps commits under `root` waiting for as long as the result lives. It first undoes
// one that crashed, and then calls `after_crash`; without that, it refuses such a folder instead.
// Null if `root` is no folder, or has no locks.
std::unique_ptr<DirectoryLock> HoldOffCommits(std::string_view root,
                                              const std::function<void()>& after_crash);

}  // namespace skep
