#include "tables/hive/commit_records.h"

#include "catalog/commit_marks.h"
#include "common/strings.h"
#include "fs/file_steps.h"
#include "tables/hive/record_file.h"
#include "types/number_text.h"

namespace skep {
namespace {

constexpr std::string_view kFolder = ".skep-commits";
constexpr std::string_view kStands = "committed";
constexpr std::string_view kStopped = "aborted";

}  // namespace

CommitRecords::CommitRecords(std::string root)
    : CommitRecords(root, ListIfPresent(JoinPath(root, kFolder))) {}

CommitRecords::CommitRecords(std::string root, std::span<const FileStatus> listing)
    : root_(std::move(root)) {
  const std::string folder = JoinPath(root_, kFolder);
  for (const FileStatus& file : listing) {
    if (ParentPath(file.path) != folder) continue;
    const std::string_view name = BaseName(file.path);
    const int64_t number = ParseInteger(name.substr(0, name.find('.'))).value_or(0);
    if (number <= 0 || number == INT64_MAX) continue;
    if (file.path == ClaimPath(number)) commits_[number].claim = file;
    if (file.path == PlanPath(number)) commits_[number].plan = file;
    if (file.path == OutcomePath(number)) commits_[number].outcome = file;
  }
}

std::string CommitRecords::PathOf(int64_t number, std::string_view kind) const {
  return JoinPath(root_, fmt::format("{}/{}.{}", kFolder, number, kind));
}

std::optional<CommitPlan> CommitRecords::ReadPlan(int64_t number) const {
  RecordReader in(root_, PlanPath(number));
  if (!in.found()) return std::nullopt;
  CommitPlan plan{.permit = in.Take()};
  in.Require(plan.permit.starts_with(".skep-permit-") && BaseName(plan.permit) == plan.permit);
  while (!in.AtEnd()) {
    const std::string kind = in.Take();
    if (kind == "table") {
      plan.table = in.Take();
      continue;
    }
    if (kind == "purge") {
      plan.skips_trash = true;
      continue;
    }
    if (kind == "marked") {
      plan.has_mark = true;
      continue;
    }
    if (kind == "folder") {
      plan.folders.push_back(in.TakePath());
      continue;
    }
    in.Require(kind == "add" || kind == "remove");
    (kind == "add" ? plan.added : plan.removed).push_back(in.TakeFile());
  }
  return plan;
}

bool CommitRecords::PutPlan(int64_t number, const CommitPlan& plan) const {
  RecordWriter out(root_);
  out.Add(plan.permit);
  if (plan.skips_trash) out.Add("purge");
  if (plan.has_mark) out.Add("marked");
  if (!plan.table.empty()) {
    out.Add("table");
    out.Add(plan.table);
  }
  for (const std::string& folder : plan.folders) {
    out.Add("folder");
    out.AddPath(folder);
  }
  for (const auto* files : {&plan.added, &plan.removed}) {
    for (const FileStatus& file : *files) {
      out.Add(files == &plan.added ? "add" : "remove");
      out.AddFile(file);
    }
  }
  return PutIfAbsent(PlanPath(number), out.text());
}

std::optional<CommitOutcome> CommitRecords::ReadOutcome(int64_t number) const {
  RecordReader in(root_, OutcomePath(number));
  if (!in.found()) return std::nullopt;
  const std::string verdict = in.Take();
  in.Require(verdict == kStands || verdict == kStopped);
  CommitOutcome outcome{.stands = verdict == kStands};
  while (!in.AtEnd()) outcome.folders.push_back(in.TakePath());
  return outcome;
}

bool CommitRecords::PutOutcome(int64_t number, const CommitOutcome& outcome) const {
  RecordWriter out(root_);
  out.Add(outcome.stands ? kStands : kStopped);
  for (const std::string& folder : outcome.folders) out.AddPath(folder);
  return PutIfAbsent(OutcomePath(number), out.text());
}

std::optional<Table> MarkedTable(Catalog* catalog, const CommitPlan& plan) {
  const size_t dot = plan.table.find('.');
  if (catalog == nullptr || dot == std::string::npos) return std::nullopt;
  std::optional<Table> table =
      catalog->FindTable(plan.table.substr(0, dot), plan.table.substr(dot + 1));
  return table && Lookup(table->parameters, kCommitProperty) == plan.permit ? table : std::nullopt;
}

bool IsMarked(Catalog* catalog, const CommitPlan& plan) {
  if (catalog == nullptr) return false;
  return (plan.has_mark && CommitMarks::Of(*catalog).HasMark(plan.permit)) ||
         MarkedTable(catalog, plan);
}

bool IsPlannedFile(const FileStatus& planned, const FileStatus& now) {
  const bool was_listed = planned.modified_millis != 0;
  return !now.is_directory && planned.size == now.size &&
         (!was_listed ||
          (planned.modified_millis == now.modified_millis && planned.generation == now.generation));
}

}  // namespace skep
