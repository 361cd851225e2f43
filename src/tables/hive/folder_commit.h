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

inline constexpr std::string_view kJournalName = ".skep-commit";

// As Hive's Hive.mvFile names copies: the mark goes before the last extension.
std::string CopyName(std::string_view name, size_t copy);

struct FolderChange {
  std::string folder;
  bool replace = false;  // whether the visible entries that it has now go away
  bool skips_trash = false;
  std::vector<StagedFile> files;
};

// Makes staged files visible, all or none. A commit is a list of renames, in which replaced files
// move into the staging folder. The list is first written to a journal. The commit point is the
// catalog's commit of the journal's mark, or else its removal; until then a failure, or the next
// process to come after a crash, undoes it. On remote storage, a RecordedCommit does the work
// instead.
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
  // At most once. With `by_catalog`, a local commit stands if the catalog's open transaction does.
  void Apply(std::span<const FolderChange> changes, bool by_catalog = false);
  // The data files that a folder has once the commit stands, as far as it has been applied.
  std::vector<FileStatus> FilesIn(std::string_view folder) const;
  // The same as `by_catalog` for a remote commit, which adds a mark to the table's properties and
  // returns true.
  bool Mark(Properties& parameters);
  // Throws kConflict if a remote commit has taken so long that another writer has aborted it.
  void RequireUndecided() const;
  // Returns what the user should know, if anything.
  std::string Finish();
  // In its place, if the catalog's transaction ended in kCommitUnknown.
  void FinishInDoubt();

  // From a path to itself, it creates a folder.
  struct Move {
    std::string from;
    std::string to;

    bool IsRename() const { return from != to; }
  };

 private:
  void Plan(const FolderChange& change);
  void PutMark();

  Staging& staging_;
  Catalog* catalog_;
  std::string table_;
  std::unique_ptr<DirectoryLock> lock_;
  std::unique_ptr<RecordedCommit> recorded_;
  bool undid_crash_ = false;
  bool marked_ = false;
  bool finished_ = false;
  std::vector<Move> moves_;
};

// Throws for a folder that overlaps a Delta or ACID table.
void RequireWritableFolder(const std::string& folder);

// For readers: waits for a running commit under `root`, or undoes a crashed one and returns true.
// Without the table's catalog, it undoes even one that the catalog has committed.
bool SettleCommits(std::string_view root, Catalog* catalog = nullptr);

// Whether a folder of the tree at `root` has data files, other than those of a killed commit.
bool HoldsCommittedFiles(std::string_view root, std::string_view folder, Catalog& catalog);

// For readers: keeps commits under `root` waiting for as long as the result lives. It first undoes
// one that crashed, and then calls `after_crash`; without that, it refuses such a folder instead.
// Null if `root` is no folder, or has no locks.
std::unique_ptr<DirectoryLock> HoldOffCommits(std::string_view root,
                                              const std::function<void()>& after_crash,
                                              Catalog* catalog = nullptr);

}  // namespace skep
