#include "session/new_table_folder.h"

#include <algorithm>
#include <exception>
#include <map>
#include <set>

#include "catalog/commit_marks.h"
#include "fs/file_steps.h"
#include "fs/local_file_system.h"
#include "tables/acid/acid_change.h"
#include "tables/delta/delta_snapshot.h"
#include "tables/hive/folder_commit.h"
#include "tables/hive/protected_folders.h"
#include "tables/hive/record_file.h"

namespace skep {
namespace {

// Files that Skep cannot tell for its own stay.
void Clear(const std::string& location, Catalog& catalog) {
  SettleCommits(location, &catalog);
  Staging::RemoveAbandoned(ListIfPresent(location));
  RemoveUnfinishedTable(location, catalog);
  // Another warehouse's statement may be making the same table.
  const bool is_abandoned =
      std::ranges::none_of(ListIfPresent(location), Staging::IsFolder, &FileStatus::path);
  RemoveUnfinishedDeltaTable(location, catalog, is_abandoned);
  catalog.Atomically([&] {
    const auto is_there = [&](const LocationUse& use) { return IsWithin(use.location, location); };
    FileSystem& file_system = FileSystem::For(location);
    if (std::ranges::none_of(UsesOf(location, catalog), is_there) &&
        file_system.ListTree(location, /*with_hidden=*/true).empty()) {
      file_system.Remove(location);
    }
  });
}

// Empty if the note has gone, or was never finished.
std::string LocationIn(const std::string& note, const std::string& warehouse) {
  try {
    RecordReader in(warehouse, note);
    return in.found() ? in.TakePath() : "";
  } catch (const Error&) {
    return "";
  }
}

void ClearAbandoned(const std::string& notes, const std::string& warehouse, CommitMarks& marks,
                    Catalog& catalog) {
  std::map<std::string, std::string> abandoned;  // the locations, by their notes
  std::set<std::string> in_use;
  for (const FileStatus& note : ListIfPresent(notes)) {
    std::string location = LocationIn(note.path, warehouse);
    if (marks.IsClaimed(BaseName(note.path))) {
      in_use.insert(std::move(location));
    } else {
      abandoned.emplace(note.path, std::move(location));
    }
  }
  for (const auto& [note, location] : abandoned) {
    if (in_use.contains(location)) continue;
    try {
      if (!location.empty()) Clear(location, catalog);
      FileSystem::For(note).Remove(note);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the next one tries again.
    }
  }
}

}  // namespace

NewTableFolder::NewTableFolder(const std::string& location, Catalog& catalog)
    : location_(location) {
  CommitMarks& marks = CommitMarks::Of(catalog);
  if (IsRemotePath(location)) return;
  const std::string warehouse = marks.Warehouse();
  if (IsRemotePath(warehouse)) return;
  const std::string notes = JoinPath(warehouse, ".skep/new-tables");
  ClearAbandoned(notes, warehouse, marks, catalog);
  // A folder that was there before is not Skep's to remove.
  if (FileSystem::For(location).Stat(location)) return;
  FileSystem::For(notes).CreateDirectories(notes);
  const std::string mark = RandomName();
  claim_ = marks.Claim(mark);
  RecordWriter out(warehouse);
  out.AddPath(location);
  note_ = JoinPath(notes, mark);
  WriteWholeFile(note_, out.text());
}

NewTableFolder::~NewTableFolder() {
  if (note_.empty()) return;
  try {
    // A statement that fails may have been unable to clear up.
    if (std::uncaught_exceptions() > 0 && FileSystem::For(location_).Stat(location_)) return;
    // No staging folder may outlast the note.
    for (const FileStatus& entry : ListIfPresent(location_)) {
      if (Staging::IsFolder(entry.path)) return;
    }
    SyncRemovalsFrom(location_);
    FileSystem::For(note_).Remove(note_);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the next one removes it.
  }
}

}  // namespace skep
