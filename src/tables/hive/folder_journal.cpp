#include "tables/hive/folder_journal.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "catalog/commit_marks.h"
#include "fs/file_steps.h"
#include "fs/local_file_system.h"
#include "tables/hive/awaited_entries.h"
#include "tables/hive/entries.h"
#include "tables/hive/record_file.h"

namespace skep {
namespace {

using Move = FolderCommit::Move;

struct FolderJournal {
  std::string staging_folder;
  bool has_mark = false;
  // Whether the table has been copied since, which gave its files other generations.
  bool is_copy = false;
  std::vector<Move> moves;
  std::map<std::string, FileStatus> new_files;  // by their staged paths
};

std::string JournalPath(std::string_view root) { return JoinPath(root, kJournalName); }

FileStatus StatusOf(std::string_view path) {
  return LocalFileSystem().Stat(path).value_or(FileStatus());
}

bool IsStagingMove(std::string_view staged, std::string_view visible) {
  const std::string_view home = Staging::HomeOf(staged);
  return home.starts_with('/') && IsWithin(ParentPath(visible), home);
}

bool Adds(const Move& move) { return move.IsRename() && IsStagingMove(move.from, move.to); }
bool SetsAside(const Move& move) { return move.IsRename() && !Adds(move); }

std::string_view StagingFolderOf(const Move& move) {
  return ParentPath(Adds(move) ? move.from : move.to);
}

// Where a rename is a link and then an unlink, as on NFS, a crash can leave both names.
bool IsHalfMade(const Move& move) {
  const uint64_t generation = StatusOf(move.from).generation;
  return generation != 0 && generation == StatusOf(move.to).generation;
}

std::optional<FolderJournal> ReadJournal(std::string_view root) {
  RecordReader in(root, JournalPath(root));
  if (!in.found()) return std::nullopt;
  FolderJournal journal{.staging_folder = JoinPath(root, BaseName(in.Take())),
                        .has_mark = in.TakeNumber() != 0,
                        .is_copy = in.TakeFile().generation != StatusOf(root).generation};
  while (!in.AtEnd()) {
    FileStatus from = in.TakeFile();
    const Move& move = journal.moves.emplace_back(from.path, in.TakePath());
    // A journal comes with the table, so it may only name moves that a commit could have made.
    in.Require(move.from.starts_with('/') &&
               (!SetsAside(move) || IsStagingMove(move.to, move.from)));
    if (Adds(move)) journal.new_files.emplace(move.from, std::move(from));
  }
  return journal;
}

// It must not come back after a loss of power, when the staging folder has gone.
void RetireJournal(std::string_view root) {
  if (RemoveFolderJournal(root)) SyncRemovalsFrom(root);
}

// The replaced files that are still in their places.
std::set<std::string_view> Untouched(std::span<const Move> moves) {
  std::set<std::string_view> untouched;
  for (const Move& move : moves) {
    if (SetsAside(move) && !HasEntry(move.to)) untouched.insert(move.from);
  }
  return untouched;
}

// Hive or Spark may have written to the folder since the crash, and under the same names.
void RequireUndisturbed(const FolderJournal& journal, std::string_view root) {
  const std::set<std::string_view> untouched = Untouched(journal.moves);
  std::set<std::string_view> freed;
  for (const Move& move : std::views::reverse(journal.moves)) {
    if (!move.IsRename() || untouched.contains(move.to) || !HasEntry(move.to)) continue;
    bool is_foreign = false;
    if (SetsAside(move)) {
      is_foreign = HasEntry(move.from) && !freed.contains(move.from) && !IsHalfMade(move);
    } else if (!HasEntry(move.from) || IsHalfMade(move)) {
      const FileStatus& own = journal.new_files.at(move.from);
      const FileStatus now = StatusOf(move.to);
      is_foreign = now.size != own.size || (!journal.is_copy && now.generation != own.generation);
      freed.insert(move.to);
    }
    if (!is_foreign) continue;
    throw Error(ErrorCode::kStorage,
                "A write to {} was interrupted, and another program has written {} since", root,
                Adds(move) ? move.to : move.from)
        .Remedy(fmt::format("Take what you need of the replaced files from {}, check the others, "
                            "and then remove {}.",
                            StagingFolderOf(move), JournalPath(root)));
  }
}

bool IsComplete(std::span<const Move> moves) {
  return std::ranges::all_of(moves, [](const Move& move) {
    return Adds(move) ? !HasEntry(move.from) : HasEntry(move.to);
  });
}

bool Stands(const FolderJournal& journal, Catalog& catalog) {
  if (!journal.has_mark) return false;
  return CommitMarks::Of(catalog).HasMark(MarkOf(journal.moves)) ||
         (IsComplete(journal.moves) && HasAwaitedEntries(journal.staging_folder, catalog));
}

}  // namespace

std::string StagingFolderOf(Staging& staging) {
  return std::string(ParentPath(staging.NewPath(staging.root())));
}

std::string_view MarkOf(std::span<const Move> moves) {
  const auto move = std::ranges::find_if(moves, &Move::IsRename);
  return move == moves.end() ? std::string_view() : BaseName(StagingFolderOf(*move));
}

void WriteFolderJournal(Staging& staging, std::span<const Move> moves, bool has_mark) {
  const std::string& root = staging.root();
  const std::string draft = staging.NewPath(root);
  RecordWriter out(root);
  out.Add(BaseName(ParentPath(draft)));
  out.AddNumber(has_mark ? 1 : 0);
  out.AddFile(StatusOf(root));
  for (const Move& move : moves) {
    FileStatus from = Adds(move) ? StatusOf(move.from) : FileStatus();
    from.path = move.from;
    out.AddFile(from);
    out.AddPath(move.to);
  }
  WriteWholeFile(draft, out.text());
  PublishNew({.path = draft}, JournalPath(root));
}

bool HasFolderJournal(std::string_view root) {
  return LocalFileSystem().Stat(JournalPath(root)).has_value();
}

bool HasMarkedJournal(std::string_view root) {
  return ReadJournal(root).value_or(FolderJournal()).has_mark;
}

bool RemoveFolderJournal(std::string_view root) {
  if (!HasFolderJournal(root)) return false;
  LocalFileSystem().Remove(JournalPath(root));
  return true;
}

void UndoMoves(std::span<const Move> moves, std::string_view root) {
  const std::set<std::string_view> untouched = Untouched(moves);
  DirectorySyncBatch syncs;
  for (const Move& move : std::views::reverse(moves)) {
    if (!move.IsRename() || untouched.contains(move.to) || !HasEntry(move.to)) continue;
    if (!HasEntry(move.from)) {
      PrepareFolder(ParentPath(move.from));
      PublishNew({.path = move.to}, move.from);
    } else if (Adds(move) && IsHalfMade(move)) {
      LocalFileSystem().Remove(move.to);
      SyncRemovalsFrom(ParentPath(move.to));
    }
  }
  syncs.Flush();
  for (const Move& move : std::views::reverse(moves)) {
    if (!move.IsRename() && HasEntry(move.to)) LocalFileSystem().RemoveIfEmpty(move.to);
  }
  RetireJournal(root);
}

bool SettleFolderJournal(std::string_view root, Catalog* catalog) {
  std::optional<FolderJournal> journal = HasFolderJournal(root) ? ReadJournal(root) : std::nullopt;
  if (!journal) return false;
  const bool stands = catalog != nullptr && Stands(*journal, *catalog);
  // Outside the table, only its staging folder gives a journal the right to act. A copy of the
  // table has lost that right once the original is settled.
  std::set<std::string> elsewhere;
  std::erase_if(journal->moves, [&](const Move& move) {
    const std::string_view folder = StagingFolderOf(move);
    if (!move.IsRename() || IsWithin(folder, root)) return false;
    if (!HasEntry(folder)) return true;
    elsewhere.emplace(folder);
    return false;
  });
  if (!stands) RequireUndisturbed(*journal, root);
  try {
    stands ? RetireJournal(root) : UndoMoves(journal->moves, root);
    for (const std::string& folder : elsewhere) LocalFileSystem().Remove(folder);
  } catch (Error& error) {
    error.In(fmt::format("settling the interrupted write of {}", JournalPath(root)))
        .Remedy("A query of the table does that, if it can write to the folder.");
    throw;
  }
  return !stands;
}

}  // namespace skep
