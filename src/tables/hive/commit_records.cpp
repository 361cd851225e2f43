#include "tables/hive/commit_records.h"

#include <algorithm>

#include "common/error.h"
#include "common/strings.h"
#include "fs/file_steps.h"
#include "types/number_text.h"

namespace skep {
namespace {

constexpr std::string_view kFolder = ".skep-commits";
constexpr std::string_view kStands = "committed";
constexpr std::string_view kStopped = "aborted";

// A record is a list of fields that each end with a NUL. Paths under the root are relative, as a
// table can be moved.
class RecordWriter {
 public:
  explicit RecordWriter(std::string_view root) : root_(root) {}

  const std::string& text() const { return text_; }
  void Add(std::string_view field) { text_.append(field).push_back('\0'); }
  void AddPath(std::string_view path) {
    Add(IsWithin(path, root_) ? fmt::format(".{}", path.substr(root_.size())) : path);
  }

 private:
  std::string_view root_;
  std::string text_;
};

class RecordReader {
 public:
  RecordReader(std::string_view root, std::string path) : root_(root), path_(std::move(path)) {
    try {
      text_ = ReadWholeFile(path_);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kFileNotFound) throw;
    }
  }

  bool found() const { return text_.has_value(); }
  bool AtEnd() const { return next_ == text_->size(); }

  std::string Take() {
    const size_t end = text_->find('\0', next_);
    Require(end != std::string::npos && end > next_);
    const size_t start = std::exchange(next_, end + 1);
    return text_->substr(start, end - start);
  }

  std::string TakePath() {
    const std::string field = Take();
    Require(std::ranges::count(SplitAt(field, '/'), "..") == 0);
    const bool is_relative = field == "." || field.starts_with("./");
    return is_relative ? fmt::format("{}{}", root_, field.substr(1)) : field;
  }

  int64_t TakeNumber() {
    const std::optional<int64_t> number = ParseInteger(Take());
    Require(number.has_value());
    return *number;
  }

  void Require(bool holds) const {
    if (holds) return;
    throw Error(ErrorCode::kCorruptFile, "The record {} is damaged", path_)
        .Remedy("Check the table's files, then remove the record.");
  }

 private:
  std::string_view root_;
  std::string path_;
  std::optional<std::string> text_;
  size_t next_ = 0;
};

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
    if (kind == "folder") {
      plan.folders.push_back(in.TakePath());
      continue;
    }
    in.Require(kind == "add" || kind == "remove");
    (kind == "add" ? plan.added : plan.removed)
        .push_back({.path = in.TakePath(),
                    .size = in.TakeNumber(),
                    .modified_millis = in.TakeNumber(),
                    .generation = static_cast<uint64_t>(in.TakeNumber())});
  }
  return plan;
}

bool CommitRecords::PutPlan(int64_t number, const CommitPlan& plan) const {
  RecordWriter out(root_);
  out.Add(plan.permit);
  if (plan.skips_trash) out.Add("purge");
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
      out.AddPath(file.path);
      for (const int64_t field :
           {file.size, file.modified_millis, static_cast<int64_t>(file.generation)}) {
        out.Add(std::to_string(field));
      }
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

bool IsPlannedFile(const FileStatus& planned, const FileStatus& now) {
  const bool was_listed = planned.modified_millis != 0;
  return !now.is_directory && planned.size == now.size &&
         (!was_listed ||
          (planned.modified_millis == now.modified_millis && planned.generation == now.generation));
}

}  // namespace skep
