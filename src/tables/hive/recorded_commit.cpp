#include "tables/hive/recorded_commit.h"

#include <algorithm>
#include <thread>

#include "catalog/commit_marks.h"
#include "common/duration_setting.h"
#include "common/error.h"
#include "common/process_settings.h"
#include "fs/file_steps.h"
#include "fs/hadoop/trash.h"
#include "fs/io_threads.h"

namespace skep {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::system_clock;

// For this long, the records of a commit that another has aborted guard against its writer, who may
// be alive. A writer gives up well before.
constexpr auto kGuardTime = 24h;
// By these, a reader learns which folders changed while it listed them.
constexpr int64_t kKeptOutcomes = 32;

Clock::duration AgeOf(const FileStatus& file) {
  return Clock::now().time_since_epoch() - std::chrono::milliseconds(file.modified_millis);
}

// Clocks that disagree change only who waits and who is aborted.
bool IsOverdue(const CommitRecords::Files& files, const CommitPlan& plan, Clock::duration waited) {
  constexpr int64_t kCopiedBytesPerSecond = 50 << 20;
  Clock::duration patience =
      DurationSetting(*ProcessSettings(), "fs.skep.commit.patience", 20s, 1s);
  // Its writer may have let go of the catalog only just now.
  if (waited < patience / 10) return false;
  for (const FileStatus& file : plan.added) {
    patience += 20ms + (1s * std::clamp<int64_t>(file.size / kCopiedBytesPerSecond, 0, 60));
  }
  return std::max(waited, AgeOf(files.plan ? *files.plan : *files.claim)) > patience;
}

// Returns a warning, if there is one.
std::string RemoveEach(std::span<const std::string> paths, bool to_trash = false) {
  std::map<FileSystem*, std::vector<std::string>> by_storage;
  for (const std::string& path : paths) by_storage[&FileSystem::For(path)].push_back(path);
  std::string warning;
  for (const auto& [file_system, own] : by_storage) warning += DeleteFiles(own, to_trash);
  return warning;
}

std::vector<std::string> PermitsOf(const CommitPlan& plan, std::string_view root) {
  std::vector<std::string> permits;
  for (const std::string& folder : plan.folders) {
    if (!IsWithin(folder, root)) permits.push_back(JoinPath(folder, plan.permit));
  }
  return permits;
}

// Those of a plan's files that are still there, and that it has the right to name.
std::vector<std::string> Remaining(const CommitPlan& plan, std::span<const FileStatus> files,
                                   const std::string& root) {
  std::vector<std::string> scopes = {root};
  for (const std::string& permit : PermitsOf(plan, root)) {
    if (FileSystem::For(permit).Stat(permit)) scopes.emplace_back(ParentPath(permit));
  }
  std::vector<std::string> paths(files.size());
  ForEachRequest(root, files.size(), [&](size_t i) {
    const std::string& path = files[i].path;
    if (std::ranges::none_of(scopes, [&](auto& scope) { return IsWithin(path, scope); })) return;
    const std::optional<FileStatus> now = FileSystem::For(path).Stat(path);
    if (now && IsPlannedFile(files[i], *now)) paths[i] = path;
  });
  std::erase(paths, "");
  return paths;
}

// Deletes the files, and the subfolders that this empties. Returns a warning, if there is one.
std::string RemoveFromFolders(std::span<const std::string> paths,
                              std::span<const std::string> folders, bool to_trash) {
  std::string warning = RemoveEach(paths, to_trash);
  const std::set<std::string_view> tops(folders.begin(), folders.end());
  std::set<std::string_view, std::greater<>> subfolders;  // the deepest first
  for (const std::string& path : paths) {
    std::vector<std::string_view> above;
    std::string_view folder = ParentPath(path);
    for (; folder.size() > 1 && !tops.contains(folder); folder = ParentPath(folder)) {
      above.push_back(folder);
    }
    if (tops.contains(folder)) subfolders.insert(above.begin(), above.end());
  }
  for (const std::string_view folder : subfolders) FileSystem::For(folder).RemoveIfEmpty(folder);
  return warning;
}

// Leaves only the outcome.
void Retire(const CommitRecords& records, int64_t number, const CommitPlan& plan) {
  std::vector<std::string> paths = PermitsOf(plan, records.root());
  paths.insert(paths.end(), {records.PlanPath(number), records.ClaimPath(number)});
  RemoveEach(paths);
}

// Finishes the commits that have an outcome. Returns the paths at which their writers may yet add
// or delete a file.
std::set<std::string> Tidy(const CommitRecords& records) {
  std::set<std::string> guarded;
  std::vector<std::string> expired;
  for (const auto& [number, files] : records.commits()) {
    const bool is_guarded = files.claim && AgeOf(files.outcome.value_or(*files.claim)) < kGuardTime;
    if (!files.plan) {
      if (number > records.last() - kKeptOutcomes || is_guarded) continue;
      expired.insert(expired.end(), {records.ClaimPath(number), records.OutcomePath(number)});
      continue;
    }
    const std::optional<CommitOutcome> outcome = records.ReadOutcome(number);
    const std::optional<CommitPlan> plan = records.ReadPlan(number);
    if (!outcome || !plan) continue;
    RemoveFromFolders(
        Remaining(*plan, outcome->stands ? plan->removed : plan->added, records.root()),
        plan->folders, /*to_trash=*/outcome->stands && !plan->skips_trash);
    if (outcome->stands || !is_guarded) Retire(records, number, *plan);
    for (const FileStatus& file : outcome->stands ? plan->removed : plan->added) {
      guarded.insert(file.path);
    }
  }
  RemoveEach(expired);
  return guarded;
}

// The records once the last commit has an outcome.
CommitRecords AwaitOutcome(const std::string& root, Catalog* catalog, bool& aborted) {
  int64_t awaited = 0;
  Clock::time_point since;
  for (Clock::duration pause = 10ms;; pause = std::min<Clock::duration>(2 * pause, 500ms)) {
    CommitRecords records(root);
    if (records.commits().empty()) return records;
    const auto& [number, files] = *records.commits().rbegin();
    if (files.outcome) return records;
    if (std::exchange(awaited, number) != number) since = Clock::now();
    const CommitPlan plan =
        files.plan ? records.ReadPlan(number).value_or(CommitPlan()) : CommitPlan();
    if (IsMarked(catalog, plan)) {
      records.PutOutcome(number, {.stands = true, .folders = plan.folders});
    } else if (IsOverdue(files, plan, Clock::now() - since)) {
      aborted |= records.PutOutcome(number, {.stands = false});
    } else {
      std::this_thread::sleep_for(pause);
    }
  }
}

}  // namespace

bool SettleRecordedCommits(const std::string& root, Catalog* catalog) {
  bool aborted = false;
  Tidy(AwaitOutcome(root, catalog, aborted));
  return aborted;
}

RecordedCommit::RecordedCommit(std::string root, Catalog* catalog, std::string table)
    : records_(std::move(root), {}), catalog_(catalog), plan_{.table = std::move(table)} {
  while (true) {
    number_ = AwaitOutcome(records_.root(), catalog_, undid_crash_).last() + 1;
    claimed_ = Clock::now();
    if (!PutIfAbsent(records_.ClaimPath(number_), "")) continue;
    // The claim of a commit that has finished meanwhile was free again.
    records_ = CommitRecords(records_.root());
    if (records_.last() == number_ && !records_.commits().at(number_).outcome) break;
  }
  try {
    dropped_ = Tidy(records_);
  } catch (const Error&) {
    records_.PutOutcome(number_, {.stands = false});
    throw;
  }
}

RecordedCommit::~RecordedCommit() {
  if (finished_) return;
  try {
    if (Decide(/*stands=*/marked_ && IsMarked(catalog_, plan_))) return;
    RemoveEach(Remaining(plan_, plan_.added, records_.root()));
    if (!may_add_more_) Retire(records_, number_, plan_);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the next writer does the same.
  }
}

std::vector<RecordedCommit::Placement> RecordedCommit::Plan(std::span<const FolderChange> changes) {
  std::vector<std::vector<FileStatus>> listings(changes.size());
  ForEachRequest(records_.root(), changes.size(), [&](size_t i) {
    RequireWritableFolder(changes[i].folder);
    listings[i] = ListDataFiles(changes[i].folder);
  });
  std::set<std::string> taken = dropped_;
  std::vector<Placement> placements;
  plan_.permit = ".skep-permit-" + RandomName();
  for (size_t i = 0; i < changes.size(); ++i) {
    const FolderChange& change = changes[i];
    plan_.folders.push_back(change.folder);
    plan_.skips_trash |= change.skips_trash;
    if (change.files.empty()) emptied_.push_back(change.folder);
    for (FileStatus& file : listings[i]) {
      if (file.path == change.folder) RefuseFileAsFolder(file.path);
      taken.insert(file.path);
      if (change.replace && dropped_.insert(file.path).second) plan_.removed.push_back(file);
    }
    for (const StagedFile& file : change.files) {
      std::string path = JoinPath(change.folder, file.name);
      for (size_t copy = 1; !taken.insert(path).second; ++copy) {
        if (file.pending) throw Error(ErrorCode::kConflict, "Another writer has created {}", path);
        path = JoinPath(change.folder, CopyName(file.name, copy));
      }
      (IsHiddenName(file.name) ? hidden_ : placements).push_back({file, std::move(path)});
    }
  }
  plan_.added.resize(placements.size());
  ForEachRequest(records_.root(), placements.size(), [&](size_t i) {
    plan_.added[i] = {.path = placements[i].path, .size = SizeOf(placements[i].file)};
  });
  return placements;
}

void RecordedCommit::Apply(std::span<const FolderChange> changes, bool puts_mark) {
  const std::string& root = records_.root();
  const std::vector<Placement> placements = Plan(changes);
  if (puts_mark) {
    CommitMarks& marks = CommitMarks::Of(*catalog_);
    marks.PutMark(root, plan_.permit, {});
    if (!plan_.added.empty()) marks.PutWitness(plan_.added[0].path, plan_.added[0].size);
  }
  marked_ = plan_.has_mark = puts_mark;
  const std::vector<std::string> permits = PermitsOf(plan_, root);
  ForEachRequest(root, permits.size(), [&](size_t i) { WriteWholeFile(permits[i], ""); });
  // A request that fails may still take effect, at any time.
  may_add_more_ = true;
  if (!records_.PutPlan(number_, plan_)) ThrowStopped();
  ForEachRequest(root, changes.size(), [&](size_t i) { PrepareFolder(changes[i].folder); });
  ForEachRequest(root, placements.size(),
                 [&](size_t i) { PublishNew(placements[i].file, placements[i].path); });
  may_add_more_ = false;
}

void RecordedCommit::ThrowStopped() const {
  throw Error(ErrorCode::kConflict, "The commit to {} took so long that another writer aborted it",
              records_.root())
      .Remedy("fs.skep.commit.patience says how long others wait.");
}

void RecordedCommit::RequireUndecided() const {
  if (records_.ReadOutcome(number_)) ThrowStopped();
}

bool RecordedCommit::Decide(bool stands) const {
  CommitOutcome outcome{.stands = stands};
  if (stands) outcome.folders = plan_.folders;
  if (records_.PutOutcome(number_, outcome)) return stands;
  return records_.ReadOutcome(number_).value_or(CommitOutcome()).stands;
}

void RecordedCommit::Mark(Properties& parameters) {
  parameters[std::string(kCommitProperty)] = plan_.permit;
  marked_ = true;
}

void RecordedCommit::Unmark() {
  catalog_->Atomically([&] {
    std::optional<Table> table = MarkedTable(catalog_, plan_);
    if (!table) return;
    table->parameters.erase(std::string(kCommitProperty));
    catalog_->AlterTable(table->database, table->name, *table);
  });
}

void RecordedCommit::FinishInDoubt() {
  if (!marked_) Finish();
  finished_ = true;  // the mark tells readers, and the next writer puts the outcome
}

std::string RecordedCommit::Finish() {
  bool stands = false;
  try {
    stands = Clock::now() - claimed_ < kGuardTime / 2 && Decide(/*stands=*/true);
  } catch (const Error& error) {
    if (!marked_ || !IsMarked(catalog_, plan_)) throw;
    finished_ = true;
    return fmt::format("The write is committed, and the next one will finish it. {}", error.what());
  }
  if (!stands && marked_) {
    throw Error(ErrorCode::kStorage,
                "Another writer aborted the commit to {}, but the catalog has its changes",
                records_.root())
        .Remedy("Run the statement again; if it created a table, drop that first.");
  }
  if (!stands) ThrowStopped();
  finished_ = true;
  for (const Placement& placement : hidden_) PublishNew(placement.file, placement.path);
  try {
    std::vector<std::string> paths;
    for (const FileStatus& file : plan_.removed) paths.push_back(file.path);
    std::string warning = RemoveFromFolders(paths, plan_.folders, /*to_trash=*/!plan_.skips_trash);
    Retire(records_, number_, plan_);
    if (plan_.has_mark) CommitMarks::Of(*catalog_).ForgetMark(records_.root(), plan_.permit);
    if (marked_ && !plan_.table.empty()) Unmark();
    ForEachRequest(records_.root(), emptied_.size(),
                   [&](size_t i) { FileSystem::For(emptied_[i]).CreateDirectories(emptied_[i]); });
    return warning;
  } catch (const Error& error) {
    if (plan_.removed.empty()) return {};
    return fmt::format(
        "The write is committed, but other programs may see the files that it replaced until the "
        "next one. {}",
        error.what());
  }
}

}  // namespace skep
