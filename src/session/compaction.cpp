#include "session/compaction.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <thread>

#include "common/clock.h"
#include "common/waiting.h"
#include "session/cluster_run.h"
#include "session/definitions.h"
#include "session/partition_spec.h"
#include "session/source_table.h"
#include "session/statements.h"
#include "sql/parse.h"
#include "tables/acid/cleaner.h"
#include "tables/acid/compactor.h"
#include "tables/hive/hive_snapshot.h"
#include "tables/hive/partition_name.h"
#include "tables/hive/protected_folders.h"
#include "tables/hive/table_write.h"
#include "tables/table_protocol.h"

namespace skep {
namespace {

std::function<void()> CancelCheck(const Context& context) {
  return [&engine = context.session.engine] { engine.ThrowIfCancelled(); };
}

Transaction NewTransaction(const Context& context) {
  return {context.catalog, context.settings, context.session.user, CancelCheck(context)};
}

// Whatever goes wrong in `work`, the statement that it follows has succeeded.
void WarnOnFailure(std::string_view what, const Context& context,
                   const std::function<void()>& work) {
  try {
    work();
  } catch (const std::exception& failure) {
    // DDL has come between, and left nothing to do.
    const auto* error = dynamic_cast<const Error*>(&failure);
    if (error != nullptr && error->code() == ErrorCode::kConflict) return;
    context.sink.Warn(fmt::format("{} failed. {}", what, failure.what()));
  }
}

// An insert-only partition as a table of its own, which stores its rows as the partition does.
Table AsWholeTable(Table table, const Partition& partition) {
  const Storage& storage = partition.storage;
  if (!SameColumns(storage.columns, table.storage.columns) &&
      !storage.serde.ends_with("OrcSerde") && !storage.serde.ends_with("ParquetHiveSerDe")) {
    throw Error(ErrorCode::kSchemaMismatch, "The partition has older columns than its table")
        .Remedy("ALTER TABLE ... PARTITION (...) REPLACE COLUMNS updates it.");
  }
  const Schema columns = std::exchange(table.storage, storage).columns;
  table.storage.columns = columns;
  table.partition_columns.clear();
  for (const auto& [key, value] : partition.parameters) table.parameters[key] = value;
  // A field that does not parse must not become NULL for good.
  table.parameters["skep.text.strict"] = "true";
  return table;
}

// Rows with no identities are read by a query, which keeps the order of SORTED BY.
void CopyRows(const Table& table, std::span<const FileStatus> files, TableWrite& write,
              const Context& context) {
  const SourceTable source(table, table.storage, files, context.catalog);
  std::vector<std::string> keys;
  for (const SortColumn& key : table.storage.sort_columns) {
    keys.push_back(sql::QuoteIdentifier(key.name) +
                   (key.ascending ? " NULLS FIRST" : " DESC NULLS LAST"));
  }
  const std::string text = fmt::format("SELECT * FROM {} {}{}", source.QuotedName(),
                                       keys.empty() ? "" : "ORDER BY ", fmt::join(keys, ", "));
  const AnalyzedQuery query = AnalyzeQuery(*sql::ParseQuery(text), context.environment);
  context.session.engine.Write(*query.plan, context.settings, [&] { return write.NewWriter(); });
  write.Prepare(CancelCheck(context));
}

void WriteOutput(const Table& table, const Partition& partition, const acid::CompactionPlan& plan,
                 const ValidIds& writes, Transaction& transaction, const Context& context) {
  if (IsFullAcid(table)) {
    Staging staging(table.storage.location);
    const acid::Compaction compaction{table, partition, plan, writes};
    auto files = CompactOnCluster(compaction, context.settings, staging, CancelCheck(context));
    if (!files) {
      files = CompactBuckets(compaction, std::nullopt, context.settings, staging,
                             partition.storage.location, CancelCheck(context));
    }
    return transaction.AddWrite(table,
                                {.folders = FoldersOf(compaction, *std::move(files), staging)});
  }
  const Table whole = AsWholeTable(table, partition);
  TableWrite write(
      whole, TableWrite::Mode::kAppend, context.catalog, context.settings,
      TableWrite::StageOnly{.name_file = acid::NamesIn(plan.output, /*has_events=*/false)});
  CopyRows(whole, ListPlainFiles(plan.sources), write, context);
  transaction.AddWrite(
      table,
      {.folders = {acid::MakeFolder(whole.storage.location, plan.output,
                                    write.targets().at({}).output.change.files, write.staging())}});
}

CompactionInfo RequestFor(const Table& table, const Partition& partition, CompactionType type) {
  return {.table = table.QualifiedName(),
          .partition = PartitionName(table.partition_columns, partition.values),
          .type = type};
}

// An automatic one gives way to any other. Returns false if there was nothing to do.
bool CompactPartition(const Table& table, Partition partition, CompactionInfo request,
                      const Context& context) {
  Transaction transaction = NewTransaction(context);
  if (!transaction.LockForCompaction(table, request.partition, /*wait=*/!request.automatic)) {
    return false;
  }
  const Visibility visibility = transaction.View(table);
  if (!partition.values.empty()) {
    std::optional<Partition> current = context.catalog.FindPartition(table, partition.values);
    if (!current) return false;
    partition = *std::move(current);
  }
  std::optional<acid::CompactionPlan> plan =
      PlanCompaction(Compactable(acid::ListFolders(partition.storage.location), visibility),
                     visibility.writes, request.type);
  if (!plan) return false;
  request.highest_write = plan->output.last_write;
  plan->output.compaction = transaction.StartCompaction(request);
  try {
    // The cleaner will delete the files from before the table was transactional, too.
    if (request.type == CompactionType::kMajor) {
      RequireUnshared("Compacting", partition.storage.location, {&table, SIZE_MAX},
                      context.catalog);
    }
    WriteOutput(table, partition, *plan, visibility.writes, transaction, context);
  } catch (Error& error) {
    transaction.Rollback(error.what());
    error.In("compacting " + table.QualifiedName());
    throw;
  }
  transaction.Commit();
  return true;
}

void AwaitCompaction(const std::string& table, int64_t id, const Context& context) {
  using State = CompactionInfo::State;
  for (std::chrono::milliseconds pause(10);;
       pause = std::min(2 * pause, std::chrono::milliseconds(1000))) {
    const auto all = context.catalog.transactions().ListCompactions(table);
    const auto own = std::ranges::find(all, id, &CompactionInfo::id);
    if (own != all.end() && own->state == State::kFailed) {
      throw Error(ErrorCode::kCatalog, "The compaction {} of {} failed. {}", id, table, own->error);
    }
    if (own == all.end() || (own->state != State::kInitiated && own->state != State::kWorking))
      return;
    context.session.engine.ThrowIfCancelled();
    std::this_thread::sleep_for(pause);
  }
}

using Choice = std::function<std::optional<CompactionType>(const acid::Listing&, const ValidIds&)>;

// Most partitions need nothing, which it takes no write to the catalog to find out.
std::vector<std::pair<Partition, CompactionType>> ChoosePartitions(
    const Table& table, std::span<const Partition> partitions, bool wait, const Choice& choose,
    const Context& context) {
  std::vector<std::pair<Partition, CompactionType>> chosen;
  Transaction reader = NewTransaction(context);
  if (!wait && !reader.TryLockForCleaning(table)) return chosen;
  const Visibility visibility = reader.View(table);
  for (const Partition& partition : partitions) {
    const auto type = choose(Compactable(acid::ListFolders(partition.storage.location), visibility),
                             visibility.writes);
    if (type) chosen.emplace_back(partition, *type);
  }
  return chosen;
}

bool CompactsAutomatically(const Table& table, const Context& context) {
  if (context.catalog.IsRemote()) return false;  // Its initiator decides that.
  const Settings& settings = context.settings;
  if (!settings.GetBool("metastore.compactor.initiator.on",
                        settings.GetBool("hive.compactor.initiator.on", true))) {
    return false;
  }
  const auto says_no = [](const auto& entry) {
    return EqualsIgnoreCase(entry.first, "no_auto_compaction") &&
           EqualsIgnoreCase(entry.second, "true");
  };
  const std::optional<Database> database = context.catalog.FindDatabase(table.database);
  return std::ranges::none_of(table.parameters, says_no) && database &&
         std::ranges::none_of(database->parameters, says_no);
}

bool KeepsFailing(std::span<const CompactionInfo> history, const std::string& partition,
                  const Settings& settings) {
  // A cancelled or killed compaction counts too, so failures must not hold it off for good.
  constexpr int64_t kRetrySeconds = 3600;
  const int64_t since = (CurrentSeconds() - kRetrySeconds) * 1000;
  int64_t failures = 0;
  for (const CompactionInfo& compaction : history) {
    if (compaction.partition != partition || compaction.started < since) continue;
    failures = compaction.state == CompactionInfo::State::kFailed ? failures + 1 : 0;
  }
  return failures >= settings.GetInt("hive.compactor.initiator.failed.compacts.threshold", 2);
}

// A loaded file of a row format can hold more than the columns show, such as other keys of JSON.
bool MayHoldMoreThanItShows(const Table& table, const acid::Listing& listing) {
  const std::string& serde = table.storage.serde;
  if (serde.ends_with("OrcSerde") || serde.ends_with("ParquetHiveSerDe")) return false;
  return std::ranges::any_of(ListPlainFiles(listing), [](const FileStatus& file) {
    return !acid::BucketOfFile(BaseName(file.path));
  });
}

void CompactIfDue(const Transaction::WrittenTable& written, const Context& context) {
  const Table& table = written.table;
  if (!CompactsAutomatically(table, context)) return;
  const auto due = ChoosePartitions(
      table, written.partitions, /*wait=*/false,
      [&](const acid::Listing& listing, const ValidIds&) {
        const auto type = DueCompaction(listing, table, context.settings);
        return type && MayHoldMoreThanItShows(table, listing) ? std::nullopt : type;
      },
      context);
  if (due.empty()) return;
  const auto history = context.catalog.transactions().ListCompactions(table.QualifiedName());
  for (const auto& [partition, type] : due) {
    CompactionInfo request = RequestFor(table, partition, type);
    request.automatic = true;
    if (KeepsFailing(history, request.partition, context.settings)) continue;
    CompactPartition(table, partition, std::move(request), context);
  }
}

void CleanTables(const Context& context) {
  if (!context.settings.GetBool("hive.compactor.cleaner.on", true)) return;
  for (const std::string& name : context.catalog.transactions().TablesToClean()) {
    WarnOnFailure("Cleaning " + name, context, [&] {
      const size_t dot = name.find('.');
      const auto table = context.catalog.FindTable(name.substr(0, dot), name.substr(dot + 1));
      if (!table || table->temporary) return;
      Transaction transaction = NewTransaction(context);
      acid::CleanTable(*table, context.catalog, transaction);
    });
  }
}

}  // namespace

void CompactTable(const sql::Compact& compact, const Context& context) {
  Table table = ResolveTable(compact.table, context.environment);
  if (!IsAcidTable(table) || table.temporary) {
    throw Error(ErrorCode::kNotTransactional, "{} cannot be compacted, as it is {}",
                table.QualifiedName(), table.temporary ? "temporary" : "not transactional")
        .At(compact.table.position);
  }
  if (compact.type != "major" && compact.type != "minor") {
    throw Error(compact.type == "rebalance" ? ErrorCode::kUnsupported : ErrorCode::kSemantic,
                "The type of a compaction is 'major' or 'minor', not '{}'", compact.type);
  }
  const auto type = compact.type == "major" ? CompactionType::kMajor : CompactionType::kMinor;
  for (const auto& [key, value] : compact.properties) {
    constexpr std::string_view kPrefix = "tblprops.";
    if (key.starts_with("tblprops.orc.") || key.starts_with("tblprops.parquet.")) {
      table.parameters[key.substr(kPrefix.size())] = value;
    }
  }
  std::vector<Partition> partitions = {Partition{.storage = table.storage}};
  if (!table.partition_columns.empty() || !compact.partition.empty()) {
    partitions = MatchingPartitions(compact.partition, table, context.environment);
    if (partitions.empty() && !compact.partition.empty()) {
      throw NoSuchPartition(compact.partition, table);
    }
  }

  const auto chosen = ChoosePartitions(
      table, partitions, /*wait=*/true,
      [&](const acid::Listing& listing, const ValidIds& writes) {
        return PlanCompaction(listing, writes, type) ? std::optional(type) : std::nullopt;
      },
      context);
  if (chosen.empty() && partitions.size() == 1) {
    CompactionInfo request = RequestFor(table, partitions[0], type);
    request.error = "There is nothing to compact";
    context.catalog.transactions().RefuseCompaction(request);
  }
  for (const auto& [partition, unused] : chosen) {
    const auto run = [&] {
      const CompactionInfo request = RequestFor(table, partition, type);
      if (const auto id = context.catalog.transactions().DelegateCompaction(request)) {
        if (compact.wait) WaitForOthers([&] { AwaitCompaction(request.table, *id, context); });
      } else {
        CompactPartition(table, partition, request, context);
      }
    };
    compact.wait ? run() : WarnOnFailure("Compacting " + partition.storage.location, context, run);
    context.session.engine.ThrowIfCancelled();
  }
  MaintainTables({}, context);
}

void MaintainTables(std::span<const Transaction::WrittenTable> written, const Context& context) {
  for (const Transaction::WrittenTable& table : written) {
    WarnOnFailure("The automatic compaction of " + table.table.QualifiedName(), context,
                  [&] { CompactIfDue(table, context); });
  }
  WarnOnFailure("Cleaning", context, [&] { CleanTables(context); });
}

void Run(const sql::Compact& compact, Context& context) { CompactTable(compact, context); }

}  // namespace skep
