#pragma once

#include <chrono>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "tables/hive/commit_records.h"
#include "tables/hive/folder_commit.h"

namespace skep {

// FolderCommit for storage without locks. It moves no file that readers may want: new ones get
// names that are free, and the records tell readers which to pass over until the others are gone.
// Another writer may stop it, safely, once it has taken too long.
class RecordedCommit {
 public:
  // Waits for its turn. The catalog may be null, and the table's qualified name empty.
  RecordedCommit(std::string root, Catalog* catalog, std::string table);
  // Aborts it, unless Finish has succeeded.
  ~RecordedCommit();
  RecordedCommit(const RecordedCommit&) = delete;
  RecordedCommit& operator=(const RecordedCommit&) = delete;

  bool undid_crash() const { return undid_crash_; }
  // `puts_mark` is for where Mark does not do: a folder that is no table's, or a catalog that
  // changes its tables one after another.
  void Apply(std::span<const FolderChange> changes, bool puts_mark);
  // Whether the file, though it is still there, is no part of the table after this commit.
  bool Drops(const std::string& path) const { return dropped_.contains(path); }
  // Throws kConflict if another writer has aborted it.
  void RequireUndecided() const;
  // Sets kCommitProperty, for the catalog's transaction to commit.
  void Mark(Properties& parameters);
  // Returns a warning if the commit stands, but replaced files are still there.
  std::string Finish();
  // In its place, if the catalog's transaction may have committed.
  void FinishInDoubt();

 private:
  struct Placement {
    StagedFile file;
    std::string path;
  };

  std::vector<Placement> Plan(std::span<const FolderChange> changes);
  [[noreturn]] void ThrowStopped() const;
  // Returns whether it stands, as another may have decided.
  bool Decide(bool stands) const;
  void Unmark();

  CommitRecords records_;
  Catalog* catalog_;
  int64_t number_ = 0;
  std::chrono::system_clock::time_point claimed_;
  bool undid_crash_ = false;
  CommitPlan plan_;
  std::set<std::string> dropped_;  // with the paths that earlier writers may yet touch
  std::vector<Placement> hidden_;  // readers pass over these anyway, so they come last
  std::vector<std::string> emptied_;
  bool may_add_more_ = false;
  bool marked_ = false;
  bool finished_ = false;
};

// Waits for a running commit under `root`, or aborts it if it is overdue, and deletes the files
// that finished commits have left. Returns whether it aborted one.
bool SettleRecordedCommits(const std::string& root, Catalog* catalog);

}  // namespace skep
