#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/catalog.h"
#include "fs/file_system.h"

// What a plain table keeps of its commits where the storage has no locks. Commit N puts up to three
// files into a hidden folder, each only if it is absent, and never changes them:
//
//   N.claim    N is the one commit that may run
//   N.plan     the files that it adds and removes; it stays until those that must go have gone
//   N.outcome  whether it stands. Putting this is the commit point, or stops the commit for good
//
// docs/storage.md has the whole protocol.
namespace skep {

// A commit that changes what the catalog says of a table's files, and not only statistics, stands
// as soon as the catalog has committed. So it leaves its plan's permit in this property of the
// table, until it has an outcome.
inline constexpr std::string_view kCommitProperty = "skep.commit";

struct CommitPlan {
  std::string table;  // qualified, or empty
  std::vector<std::string> folders;
  std::vector<FileStatus> added;  // with only their sizes
  std::vector<FileStatus> removed;
  // A plan comes with the table, so it reaches outside it only into folders that have this file.
  std::string permit;
  bool skips_trash = false;
  bool has_mark = false;  // it also stands if CommitMarks has the permit
};

struct CommitOutcome {
  bool stands = false;
  std::vector<std::string> folders;  // if it stands
};

// One listing of the records.
class CommitRecords {
 public:
  struct Files {
    std::optional<FileStatus> claim;
    std::optional<FileStatus> plan;
    std::optional<FileStatus> outcome;
  };

  explicit CommitRecords(std::string root);
  // From a listing of the tree at `root` that has hidden files.
  CommitRecords(std::string root, std::span<const FileStatus> listing);

  const std::string& root() const { return root_; }
  const std::map<int64_t, Files>& commits() const { return commits_; }
  int64_t last() const { return commits_.empty() ? 0 : commits_.rbegin()->first; }

  std::string ClaimPath(int64_t number) const { return PathOf(number, "claim"); }
  std::string PlanPath(int64_t number) const { return PathOf(number, "plan"); }
  std::string OutcomePath(int64_t number) const { return PathOf(number, "outcome"); }

  // Nullopt if the file has gone since.
  std::optional<CommitPlan> ReadPlan(int64_t number) const;
  std::optional<CommitOutcome> ReadOutcome(int64_t number) const;
  // These return false if there is one already.
  bool PutPlan(int64_t number, const CommitPlan& plan) const;
  bool PutOutcome(int64_t number, const CommitOutcome& outcome) const;

 private:
  std::string PathOf(int64_t number, std::string_view kind) const;

  std::string root_;
  std::map<int64_t, Files> commits_;
};

// The plan's table, if it shows that the plan stands. The catalog may be null.
std::optional<Table> MarkedTable(Catalog* catalog, const CommitPlan& plan);
// Whether the catalog shows that, in either way.
bool IsMarked(Catalog* catalog, const CommitPlan& plan);

// Whether the file that is there now is the one that a plan names.
bool IsPlannedFile(const FileStatus& planned, const FileStatus& now);

}  // namespace skep
