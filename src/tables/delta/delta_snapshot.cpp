#include "tables/delta/delta_snapshot.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "common/error.h"
#include "common/parallel.h"
#include "tables/delta/checkpoint.h"
#include "tables/delta/log_listing.h"
#include "tables/delta/log_replay.h"
#include "types/calendar.h"
#include "types/number_text.h"

namespace skep::delta {
namespace {

constexpr std::string_view kLogFolder = "_delta_log";
constexpr size_t kFilesPerTask = 4096;
// Starting a thread takes as long as parsing this many small commits.
constexpr size_t kCommitsPerThread = 8;

bool HasLog(std::string_view folder) {
  const auto status = FileSystem::For(folder).Stat(JoinPath(folder, kLogFolder));
  return status && status->is_directory;
}

[[noreturn]] void RefuseLocation(std::string_view location) {
  for (std::string_view folder = ParentPath(location); folder.size() > 1 && !folder.ends_with('/');
       folder = ParentPath(folder)) {
    if (!HasLog(folder)) continue;
    throw Error(ErrorCode::kSemantic,
                "{} is inside a Delta table, but the location must be the table's root", location)
        .Remedy(fmt::format("Use {}, the folder that holds {}.", folder, kLogFolder));
  }
  throw Error(ErrorCode::kFileNotFound, "{} is not a Delta table: it has no {} folder", location,
              kLogFolder)
      .Remedy("The location must be the root of an existing table.");
}

LogListing ListLog(std::string_view root) {
  if (!HasLog(root)) RefuseLocation(root);
  LogListing listing(FileSystem::For(root).List(JoinPath(root, kLogFolder)));
  if (listing.empty()) {
    throw Error(ErrorCode::kFileNotFound, "{} is not a Delta table: its {} has no commits", root,
                kLogFolder);
  }
  return listing;
}

// One version's log: the actions that came as JSON, and the Parquet files that list more files.
struct LoadedLog {
  int64_t version = 0;
  Protocol protocol;
  Metadata metadata;
  Replay replay;
  std::vector<std::string> checkpoint_paths;
};

LoadedLog LoadLog(std::string_view root, LogListing& listing, std::optional<int64_t> version,
                  size_t threads) {
  const LogSegment segment = listing.SegmentFor(version);
  std::vector<FileStatus> files = segment.checkpoint;
  files.insert(files.end(), segment.commits.begin(), segment.commits.end());
  std::vector<Actions> actions(files.size());
  const auto is_json = [&](size_t i) { return files[i].path.ends_with(".json"); };
  const auto read = [&](size_t i) {
    actions[i] = is_json(i) ? ReadActions(files[i].path) : ReadCheckpointHead(files[i].path);
  };
  const size_t useful_threads =
      segment.checkpoint.size() + segment.commits.size() / kCommitsPerThread;
  ParallelFor(files.size(), read, std::min(threads, useful_threads));
  // Some writers only join the commits' lines, in an order that the protocol does not define.
  for (size_t i = 0; i < files.size(); ++i) {
    if (files[i].path.ends_with(".compacted.json") && !IsReconciled(root, actions[i])) {
      listing.IgnoreCompactedFiles();
      return LoadLog(root, listing, version, threads);
    }
  }

  LoadedLog log{.version = segment.version};
  const std::string sidecars = JoinPath(JoinPath(root, kLogFolder), "_sidecars");
  for (size_t i = 0; i < segment.checkpoint.size(); ++i) {
    if (!is_json(i)) log.checkpoint_paths.push_back(files[i].path);
    for (const std::string& uri : actions[i].sidecar_uris) {
      log.checkpoint_paths.push_back(ResolveUri(sidecars, uri));
    }
  }
  log.replay = ReplayCommits(root, std::move(actions));
  if (!log.replay.protocol || !log.replay.metadata) {
    throw Error(ErrorCode::kCorruptFile, "The Delta log has no {} action up to version {}",
                log.replay.protocol ? "metaData" : "protocol", segment.version);
  }
  log.protocol = *log.replay.protocol;
  log.metadata = *log.replay.metadata;
  return log;
}

int64_t ReadCommitMillis(const FileStatus& commit) {
  if (const auto millis = ReadActions(commit.path).in_commit_millis) return *millis;
  throw Error(ErrorCode::kCorruptFile, "The Delta commit {} has no inCommitTimestamp", commit.path);
}

std::optional<InCommitTimes> InCommitTimesOf(const Properties& configuration) {
  const auto property = [&](std::string_view key) {
    return Lookup(configuration, key).value_or("");
  };
  if (!EqualsIgnoreCase(property("delta.enableInCommitTimestamps"), "true")) return std::nullopt;
  return InCommitTimes{
      .first_version =
          ParseInteger(property("delta.inCommitTimestampEnablementVersion")).value_or(0),
      .first_millis = ParseInteger(property("delta.inCommitTimestampEnablementTimestamp")),
      .read_millis = ReadCommitMillis};
}

LoadedLog LoadVersion(std::string_view root, LogListing& listing, const TimeTravel& as_of,
                      size_t threads) {
  LoadedLog log = LoadLog(root, listing, as_of.version, threads);
  if (!as_of.instant) return log;
  // The latest version says where the commits' times are kept.
  const int64_t version = listing.VersionAt(SplitNanos(*as_of.instant, kNanosPerMilli).whole,
                                            InCommitTimesOf(log.metadata.configuration));
  if (version != log.version) log = LoadLog(root, listing, version, threads);
  return log;
}

std::shared_ptr<const FileLayout> LayoutOf(const TableSchema& schema, const Settings& settings) {
  FileLayout layout{
      .format = &ParquetFormat(),
      .options = {.properties = settings.all(), .zone = TimeZone::OfSession(settings)},
      .stored = schema.stored,
      .match = schema.match_by_id ? FileLayout::Match::kById : FileLayout::Match::kByName,
      .strict_types = true};
  // Delta's dates are proleptic, unless a file's own footer says that Spark rebased them.
  layout.options.properties["hive.parquet.date.proleptic.gregorian.default"] = "true";
  for (size_t i = 0; i < schema.stored.size(); ++i) {
    if (std::ranges::count(schema.partition_columns, i) == 0) {
      layout.options.declared.push_back(schema.stored[i]);
    }
  }
  return std::make_shared<const FileLayout>(std::move(layout));
}

std::vector<Split> SelectFromCommits(std::span<const LiveFile> files,
                                     const FileSelector& selector) {
  std::vector<Split> splits;
  PartitionCache partitions(selector);
  LoggedStatistics statistics;
  for (const auto& [path, action] : files) {
    for (const auto& [name, text] : action.partition) partitions.Set(name, text);
    const std::shared_ptr<const Row>& partition = partitions.Select();
    if (!partition) continue;
    ParseStatistics(action.statistics_json, selector.skipping(), statistics);
    if (MayMatch(statistics, selector.skipping())) {
      splits.push_back(selector.MakeSplit(path, action, partition, statistics.records));
    }
  }
  return splits;
}

class DeltaSnapshot final : public Snapshot {
 public:
  DeltaSnapshot(std::string root, const Settings& settings, const TimeTravel& as_of)
      : table_{.root = std::move(root)},
        threads_(std::max<int64_t>(
            1, settings.GetInt("skep.threads", static_cast<int64_t>(ProcessorCount())))) {
    LogListing listing = ListLog(table_.root);
    try {
      log_ = LoadVersion(table_.root, listing, as_of, threads_);
      table_.schema = ReadableSchema(log_.protocol, log_.metadata);
    } catch (Error& error) {
      error.In(fmt::format("Delta table {}", table_.root));
      throw;
    }
    table_.layout = LayoutOf(table_.schema, settings);
    const auto zone = settings.Find("skep.delta.partition.time.zone");
    table_.partition_zone = zone ? TimeZone::Named(*zone) : table_.layout->options.zone;
  }

  const Schema& schema() const override { return table_.schema.columns; }
  const std::vector<size_t>& partition_columns() const override {
    return table_.schema.partition_columns;
  }

  std::vector<Split> Splits(const ScanFilter& filter) const override {
    const FileSelector selector(table_, filter);
    std::vector<std::vector<Split>> pieces =
        SelectFromCheckpoint(log_.checkpoint_paths, selector, log_.replay.superseded, threads_);
    const size_t first_piece = pieces.size();
    const std::span<const LiveFile> files = log_.replay.files;
    const size_t tasks = (files.size() + kFilesPerTask - 1) / kFilesPerTask;
    pieces.resize(first_piece + tasks);
    const auto select = [&](size_t task) {
      const auto rest = files.subspan(task * kFilesPerTask);
      pieces[first_piece + task] =
          SelectFromCommits(rest.first(std::min(kFilesPerTask, rest.size())), selector);
    };
    ParallelFor(tasks, select, threads_);

    size_t total = 0;
    for (const std::vector<Split>& piece : pieces) total += piece.size();
    std::vector<Split> splits;
    splits.reserve(total);
    for (std::vector<Split>& piece : pieces) {
      std::ranges::move(std::exchange(piece, {}), std::back_inserter(splits));
    }
    return splits;
  }

 private:
  TableFiles table_;
  size_t threads_;
  LoadedLog log_;
};

// Spark gives Hive's metastore a dummy location, and keeps the real one as a SerDe parameter.
std::string_view RootOf(const Table& table) {
  const std::string& location = table.storage.location;
  const auto path = Lookup(table.storage.serde_parameters, "path");
  return path && (location.empty() || location.ends_with("__PLACEHOLDER__")) ? *path : location;
}

}  // namespace
}  // namespace skep::delta

namespace skep {

bool IsDeltaTable(const Table& table) {
  return Lookup(table.parameters, "storage_handler") == kDeltaStorageHandler ||
         EqualsIgnoreCase(Lookup(table.parameters, "spark.sql.sources.provider").value_or(""),
                          "delta");
}

std::shared_ptr<const Snapshot> OpenDeltaPath(std::string_view root, const Settings& settings,
                                              const TimeTravel& as_of) {
  return std::make_shared<delta::DeltaSnapshot>(NormalizePath(root), settings, as_of);
}

std::shared_ptr<const Snapshot> OpenDeltaTable(const Table& table, const Settings& settings,
                                               const TimeTravel& as_of) {
  return OpenDeltaPath(delta::RootOf(table), settings, as_of);
}

Schema CheckDeltaDeclaration(const Table& table, const Settings& settings) {
  const auto snapshot = OpenDeltaTable(table, settings);
  if (!table.partition_columns.empty()) {
    throw Error(ErrorCode::kSemantic,
                "PARTITIONED BY cannot be given for an existing Delta table: its log decides the "
                "partitions")
        .Remedy(
            "List the partition columns among the other columns, or leave out the column list.");
  }
  const Schema& actual = snapshot->schema();
  for (const Field& declared : table.storage.columns) {
    const std::optional<size_t> column = FindField(actual, declared.name);
    if (!column) {
      std::vector<std::string> names;
      for (const Field& field : actual) names.push_back(field.name);
      throw Error(ErrorCode::kSchemaMismatch, "The Delta table has no column '{}': its log has {}",
                  declared.name, fmt::join(names, ", "))
          .Remedy(SuggestName(declared.name, names));
    }
    if (!delta::MayBeDeclaredAs(actual[*column].type, declared.type)) {
      throw Error(ErrorCode::kSchemaMismatch,
                  "The column '{}' is declared as {}, but the Delta log has it as {}",
                  declared.name, declared.type, actual[*column].type)
          .Remedy("Declare the log's type, or leave out the column list.");
    }
  }
  return table.storage.columns.empty() ? actual : table.storage.columns;
}

}  // namespace skep
