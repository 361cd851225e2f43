#include <algorithm>
#include <set>

#include "analyzer/strict_checks.h"
#include "common/error.h"
#include "formats/storage_classes.h"
#include "fs/file_steps.h"
#include "fs/glob.h"
#include "fs/hadoop/hadoop_file_system.h"
#include "fs/io_threads.h"
#include "fs/real_path.h"
#include "session/file_load.h"
#include "session/partition_spec.h"
#include "session/source_table.h"
#include "session/write_target.h"
#include "session/writes.h"
#include "tables/hive/committed_files.h"
#include "tables/hive/folder_commit.h"
#include "tables/hive/journal.h"
#include "tables/hive/protected_folders.h"
#include "types/number_text.h"

namespace skep {
namespace {

struct Sources {
  std::vector<FileStatus> files;
  bool in_subfolders = false;
};

// A plain table's folder may hold files that do not count.
std::vector<FileStatus> FilesAt(const FileStatus& match, Catalog& catalog) {
  if (!match.is_directory) return {match};
  if (!IsRemotePath(match.path)) {
    SettleCommits(match.path, &catalog);
    return ListDataFiles(match.path);
  }
  CommittedFiles committed(match.path, &catalog);
  return committed.HasRecords() ? committed.ListFolder() : ListDataFiles(match.path);
}

Sources FindSources(const std::string& pattern, const Environment& environment) {
  const std::vector<FileStatus> matches = Glob(pattern);
  Sources sources;
  for (const FileStatus& match : matches) {
    for (FileStatus& file : FilesAt(match, environment.catalog)) {
      if (IsHiddenName(BaseName(file.path))) {
        throw Error(ErrorCode::kSemantic, "A table would ignore {}, as its name starts with _ or .",
                    file.path);
      }
      environment.access.Path(file.path);
      sources.in_subfolders |= match.is_directory && ParentPath(file.path) != match.path;
      sources.files.push_back(std::move(file));
    }
  }
  if (sources.files.empty()) throw Error(ErrorCode::kFileNotFound, "No files match {}", pattern);
  return sources;
}

// Whether each file has the name of another bucket, such as 000003_0.
bool NamedAsBuckets(std::span<const FileStatus> files, int32_t bucket_count) {
  std::set<int64_t> seen;
  return std::ranges::all_of(files, [&](const FileStatus& file) {
    const std::string_view name = BaseName(file.path);
    const auto bucket = ParseInteger(name.substr(0, name.find('_')));
    return name.find('_') != std::string_view::npos && bucket && *bucket >= 0 &&
           *bucket < bucket_count && seen.insert(*bucket).second;
  });
}

// As Hive's LoadSemanticAnalyzer decides it.
bool NeedsRewriting(const sql::LoadData& load, const Table& table, const Sources& sources,
                    const Settings& settings) {
  const bool has_dynamic_partition = std::ranges::any_of(
      load.partition, [](const sql::PartitionValue& entry) { return entry.value == nullptr; });
  if (has_dynamic_partition || sources.in_subfolders || !load.input_format.empty() ||
      (!table.partition_columns.empty() && load.partition.empty())) {
    return true;
  }
  return table.storage.bucket_count > 0 &&
         (StrictCheck(settings, "hive.strict.checks.bucketing").value_or(true) ||
          !NamedAsBuckets(sources.files, table.storage.bucket_count));
}

void CheckFormats(std::span<const FileStatus> files, const Storage& storage,
                  const Settings& settings) {
  if (!settings.GetBool("hive.fileformat.check", true)) return;
  ForEachRequest(files[0].path, files.size(), [&](size_t i) {
    CheckFileFormat(*FileSystem::For(files[i].path).OpenListed(files[i]), storage.input_format);
  });
}

// Reads the files and inserts their rows, which end with the partition columns that have no value.
void LoadRows(const sql::LoadData& load, const Table& table, std::span<const FileStatus> files,
              const Environment& environment, Engine& engine) {
  Storage storage = table.storage;
  const auto values = ResolvePartitionSpec(load.partition, table, environment);
  for (size_t i = 0; i < values.size(); ++i) {
    if (!values[i]) storage.columns.push_back(table.partition_columns[i]);
  }
  if (!load.input_format.empty()) {
    storage.input_format = load.input_format;
    storage.serde = load.serde;
  }
  CheckFormats(files, storage, environment.settings);
  const SourceTable source_table(table, storage, files, environment.catalog);
  const sql::TableTarget target{
      .name = load.table, .partition = load.partition, .overwrite = load.overwrite};
  RunInsert({.branches = {{.target = target, .query = source_table.SelectAll()}}}, environment,
            engine);
}

// Another load may have taken one, or its producer have put a new one in its place.
void RequireUnchanged(std::span<const FileStatus> files) {
  ForEachRequest(files[0].path, files.size(), [&](size_t i) {
    const std::optional<FileStatus> now = FileSystem::For(files[i].path).Stat(files[i].path);
    if (now && IsPlannedFile(files[i], *now)) return;
    throw Error(ErrorCode::kStorage, "{} was changed or removed while it was being loaded",
                files[i].path);
  });
}

// Where they can, the files leave before the commit, so that no other load finds them after it.
std::vector<Journal::Step> StepsToRemove(std::span<const FileStatus> files, bool before_commit) {
  using Kind = Journal::Step::Kind;
  if (!before_commit || IsRemotePath(files[0].path)) {
    return {{.kind = Kind::kDelete, .files = {files.begin(), files.end()}}};
  }
  std::vector<Journal::Step> steps;
  const std::string name = ".loaded-" + RandomName();
  for (const FileStatus& file : files) {
    const std::string aside = fmt::format("{}/{}-{}", ParentPath(file.path), name, steps.size());
    steps.push_back({Kind::kSetAside, file.path, NormalizePath(aside)});
  }
  return steps;
}

void LoadFiles(const sql::LoadData& load, const Table& table, std::span<const FileStatus> files,
               const Environment& environment, Engine& engine) {
  const auto values = ResolveFullPartitionSpec(load.partition, table, environment);
  using Kind = ChangeRequest::Kind;
  FileLoad write(table, load.overwrite ? Kind::kOverwrite : Kind::kAppend, values, environment);
  const Storage& storage = write.files().Touch(values).storage;
  CheckFormats(files, storage, environment.settings);
  const std::string folder = RealPath(storage.location);
  std::set<std::string_view> checked;
  for (const FileStatus& file : files) {
    engine.ThrowIfCancelled();
    if (!load.local && IsWithin(RealPath(file.path), folder)) {
      throw Error(ErrorCode::kSemantic, "Cannot move {} into {}, which already holds it", file.path,
                  table.QualifiedName());
    }
    const bool checks = !load.local && checked.insert(ParentPath(file.path)).second;
    if (const auto owner = checks ? VersionedTableAround(ParentPath(file.path)) : std::nullopt) {
      throw Error(ErrorCode::kReadOnly, "Cannot move {} out of {}, which is read-only", file.path,
                  *owner);
    }
    write.AddFile(values, file.path, /*will_be_removed=*/!load.local);
  }
  if (load.local) return write.Commit();
  Journal journal(environment.catalog);
  const std::vector<std::string> warnings = journal.Around([&] {
    write.Commit([&] {
      RequireUnchanged(files);
      journal.Take(StepsToRemove(files, /*before_commit=*/!environment.catalog.IsRemote()));
    });
  });
  if (warnings.empty()) return;
  throw Error(ErrorCode::kStorage, "{}", warnings[0])
      .Remedy("The files were loaded all the same, so do not load them again.");
}

}  // namespace

void RunLoadData(const sql::LoadData& load, const Environment& environment, Engine& engine) {
  const Table table = ResolveWriteTarget(load.table, environment);
  const std::string path = load.local ? load.path : OnDefaultFileSystem(load.path);
  const Sources sources = FindSources(environment.access.Path(path), environment);
  if (NeedsRewriting(load, table, sources, environment.settings)) {
    LoadRows(load, table, sources.files, environment, engine);
  } else {
    LoadFiles(load, table, sources.files, environment, engine);
  }
}

}  // namespace skep
