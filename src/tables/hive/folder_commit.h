#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/strings.h"
#include "tables/hive/staging.h"

namespace skep {

class Catalog;
class RecordedCommit;

// As Hive's Hive.mvFile names copies: the mark goes before the last extension.
std::string CopyName(std::string_view name, size_t copy);

struct FolderChange {
  std::string folder;
  bool replace = false;  // whether the visible entries that it has now go away
  bool skips_trash = false;
  std::vector<StagedFile> files;
};

// Makes staged files visible, all or none. A commit is a list of renames, in which replaced files
// move into the staging folder. The list is first written to a journal, whose removal is the commit
// point; until then a failure, or the next process to come after a crash, undoes it. On
// remote storage, a RecordedCommit does the work instead.
class FolderCommit {
 public:
  // Waits until no other commit runs under the staging's root, and undoes one that crashed. A
  // table's commit gives its catalog and qualified name.
  explicit FolderCommit(Staging& staging, Catalog* catalog = nullptr, std::string table = {});
  // Undoes Apply, unless Finish was called.
  ~FolderCommit();
  FolderCommit(const FolderCommit&) = delete;
  FolderCommit& operator=(const FolderCommit&) = delete;

  bool undid_crash() const { return undid_crash_; }
  // At most once.
  void Apply(std::span<const FolderChange> changes);
  // The data files that a folder has once the commit stands, as far as it has been applied.
  std::vector<FileStatus> FilesIn(std::string_view folder) const;
  // For a commit that changes what the catalog says of the files. Where the catalog's commit can
  // decide this one too, it adds a mark to the table's properties and returns true.
  bool Mark(Properties& parameters);
  // Returns what the user should know, if anything.
  std::string Finish();

  struct Move {
    std::string from;
    std::string to;
  };

 private:
  void Plan(const FolderChange& change);

  Staging& staging_;
  Catalog* catalog_;
  std::string table_;
  std::unique_ptr<DirectoryLock> lock_;
  std::unique_ptr<RecordedCommit> recorded_;
  bool undid_crash_ = false;
  bool finished_ = false;
  std::vector<Move> moves_;
  std::vector<std::string> created_folders_;
};

// Throws for a folder that overlaps a Delta or ACID table.
void RequireWritableFolder(const std::string& folder);

// For readers: waits for a running commit under `root`, or undoes a crashed one and returns true.
bool SettleCommits(std::string_view root, Catalog* catalog = nullptr);

// Whether a folder of the tree at `root` has data files, other than those of a killed commit.
bool HoldsCommittedFiles(std::string_view root, std::string_view folder, Catalog& catalog);

// For readers: keeps commits under `root` waiting for as long as the result lives. It first undoes
// one that crashed, and then calls `after_crash`; without that, it refuses such a folder instead.
// Null if `root` is no folder, or has no locks.
std::unique_ptr<DirectoryLock> HoldOffCommits(std::string_view root,
                                              const std::function<void()>& after_crash);

}  // namespace skep
