#include "catalog/remote/remote_catalog.h"

#include <algorithm>

#include "catalog/commit_marks.h"
#include "catalog/default_database.h"
#include "catalog/partition_names.h"
#include "catalog/remote/constraint_calls.h"
#include "catalog/remote/ledger.h"
#include "catalog/remote/locations.h"
#include "catalog/remote/remote_transactions.h"
#include "common/batches.h"
#include "common/properties.h"
#include "fs/file_system.h"
#include "types/hash.h"

namespace skep::remote {
namespace {

bool DependsOn(const Table& table, const std::string& source) {
  return std::ranges::count(table.constraints, source, &Constraint::parent_table) > 0 ||
         (table.kind == TableKind::kMaterializedView &&
          std::ranges::count(table.view_sources, source) > 0);
}

// Hive commits an exchange even if its rename has failed.
void RequireMoved(const std::string& from, const std::string& to) {
  if (ListDataFiles(from).empty()) return;
  throw Error(ErrorCode::kCommitUnknown,
              "The metastore has exchanged the partitions, but left files in {}", from)
      .Remedy(fmt::format("Move them to {}.", to));
}

// One for each metastore, in whatever order its addresses are given.
std::string FolderOfLedger(std::string_view warehouse, std::string_view uris) {
  if (!warehouse.starts_with('/')) {
    throw Error(ErrorCode::kUnsupported,
                "With a Hive metastore, the warehouse {} must be a local folder", warehouse)
        .Remedy("It holds only Skep's journals. The metastore says where tables go.");
  }
  std::set<std::string_view> sorted;
  for (const std::string_view uri : SplitAt(uris, ',')) sorted.insert(Trim(uri));
  const int32_t hash = HiveMurmur3(fmt::format("{}", fmt::join(sorted, ",")));
  return JoinPath(warehouse, fmt::format(".skep/metastore-{:08x}", static_cast<uint32_t>(hash)));
}

// Inside Atomically, what it reads stays in `change_`, where later calls find it and edit it.
class RemoteCatalog final : public Catalog, public CommitMarks, private ChangeScope {
 public:
  RemoteCatalog(Options options, std::string ledger)
      : client_(std::move(options)),
        ledger_(client_, std::move(ledger)),
        transactions_(client_, *this) {}

  void Atomically(const std::function<void()>& work) override {
    const std::scoped_lock lock(mutex_);
    std::optional<Change> outer = change_;
    try {
      InChange([&](Change&) { work(); });
    } catch (...) {
      change_ = std::move(outer);
      throw;
    }
  }

  bool IsRemote() const override { return true; }

  std::optional<std::string> FolderForDatabases() override {
    const auto database = Shown(std::string(kDefaultDatabase));
    if (!database) return std::nullopt;
    return hms::FromUri(database->locationUri);
  }

  // Hive 4 keeps ACID tables apart from all others: Warehouse.getDefaultTablePath.
  std::optional<std::string> FolderForTable(const Table& table) override {
    if (table.temporary) return std::nullopt;
    const auto database = Shown(table.database);
    if (!database) return std::nullopt;
    if (!IsTrue(table.parameters, "transactional") || client_.Generation() < 4) {
      return hms::FromUri(database->locationUri);
    }
    if (!database->managedLocationUri.empty()) return hms::FromUri(database->managedLocationUri);
    std::string root = client_.Ask<std::string>(
        "get_config_value", std::string("hive.metastore.warehouse.dir"), std::string());
    if (root.empty()) return std::nullopt;
    // A bare path is on the metastore's own file system, as its default database is.
    const std::string home = FolderForDatabases().value_or("/");
    if (const size_t scheme = home.find("://");
        root.starts_with('/') && scheme != std::string::npos) {
      root.insert(0, home.substr(0, home.find('/', scheme + 3)));
    }
    root = hms::FromUri(root);
    return table.database == kDefaultDatabase ? root : JoinPath(root, table.database + ".db");
  }

  TransactionManager& transactions() override { return transactions_; }

  std::string Warehouse() override { return ledger_.folder(); }
  void PutMark(std::string_view folder, std::string_view mark,
               std::span<const std::string> kept) override {
    InChange([&](Change& change) { ledger_.PutMark(folder, mark, kept, change); });
  }
  void PutWitness(const std::string& path, int64_t size) override {
    InChange([&](Change& change) { change.witnesses[path] = size; });
  }
  void ForgetMark(std::string_view folder, std::string_view mark) override {
    ledger_.ForgetMark(folder, mark);
  }
  bool HasMark(std::string_view mark) override { return ledger_.HasMark(mark); }
  bool HasCallsLeft(std::string_view mark) override { return ledger_.HasCallsLeft(mark); }
  std::shared_ptr<void> Claim(std::string_view mark) override { return ledger_.Claim(mark); }
  bool IsClaimed(std::string_view mark) override { return ledger_.IsClaimed(mark); }
  void FinishAbandoned() override { ledger_.FinishAbandoned(); }
  void Exclusively(const std::function<void()>& work) override {
    const std::unique_ptr<DirectoryLock> lock = ledger_.Lock();
    work();
  }

  std::vector<std::string> ListDatabases() override {
    const std::scoped_lock lock(mutex_);
    if (!change_) return GetDatabaseNames(client_);
    if (!change_->has_all_databases) {
      for (const Database& stored : GetDatabases(client_)) {
        change_->databases.insert({stored.name, {stored, stored}});
      }
      change_->has_all_databases = true;
    }
    std::vector<std::string> names;
    for (const auto& [name, database] : change_->databases) {
      if (database.after) names.push_back(name);
    }
    return names;
  }

  std::optional<Database> FindDatabase(std::string_view name) override {
    std::optional<Database> found;
    InChange([&](Change&) { found = DatabaseEntry(name).after; });
    return found;
  }

  void CreateDatabase(const Database& database) override {
    InChange([&](Change&) {
      Versions<Database>& entry = DatabaseEntry(database.name);
      if (entry.after) {
        throw Error(ErrorCode::kDatabaseExists, "Database {} already exists", database.name);
      }
      entry.after = database;
    });
  }

  void AlterDatabase(const Database& database) override {
    InChange([&](Change&) { RequireDatabase(database.name).after = database; });
  }

  void DropDatabase(std::string_view name) override {
    InChange([&](Change& change) {
      Versions<Database>& entry = RequireDatabase(name);
      if (!ListTables(name).empty()) {
        throw Error(ErrorCode::kSemantic, "Database {} is not empty", name)
            .Remedy("Drop its tables first, or add CASCADE.");
      }
      change.drops_functions |= !ListFunctions(name).empty();
      entry.after.reset();
    });
  }

  std::vector<std::string> ListTables(std::string_view database) override {
    const std::scoped_lock lock(mutex_);
    const std::vector<std::string> stored = GetTableNames(client_, database);
    std::set<std::string> names(stored.begin(), stored.end());
    for (const auto& [name, table] : Pending().tables) {
      if (name.first != database) continue;
      names.erase(name.second);
      if (table.after) names.insert(name.second);
    }
    return {names.begin(), names.end()};
  }

  std::optional<Table> FindTable(std::string_view database, std::string_view name) override {
    std::optional<Table> found;
    InChange([&](Change&) { found = TableEntry(database, name).after; });
    return found;
  }

  void CreateTable(const Table& table) override {
    RequireStorable(client_, table);
    InChange([&](Change&) { RequireFreeName(table).after = table; });
  }

  void AlterTable(std::string_view database, std::string_view name, const Table& changed) override {
    RequireStorable(client_, changed);
    InChange([&](Change&) {
      TableChange* entry = &RequireTable(database, name);
      if (database != changed.database || name != changed.name) {
        TableChange& target = RequireFreeName(changed);
        std::swap(*entry, target);
        entry = &target;
      }
      entry->after = changed;
    });
  }

  void DropTable(std::string_view database, std::string_view name) override {
    InChange([&](Change& change) {
      TableChange entry = std::exchange(RequireTable(database, name), {});
      if (entry.before) change.dropped.push_back(*std::move(entry.before));
    });
  }

  std::vector<PartitionValues> ListPartitionValues(const Table& table) override {
    const std::scoped_lock lock(mutex_);
    const Table* stored = AsStored(table);
    std::vector<PartitionValues> values;
    if (stored != nullptr) values = GetPartitionValues(client_, *stored);
    const TableChange* entry = PendingEntry(table);
    if (entry == nullptr) return values;
    std::erase_if(values,
                  [&](const PartitionValues& one) { return entry->partitions.contains(one); });
    for (const auto& [one, partition] : entry->partitions) {
      if (partition.after) values.push_back(one);
    }
    return values;
  }

  std::vector<Partition> ListPartitions(const Table& table) override {
    std::vector<PartitionValues> values = ListPartitionValues(table);
    std::ranges::sort(values);
    return FindPartitions(table, values);
  }

  void VisitPartitions(const Table& table, std::span<const PartitionValues> values,
                       const std::function<void(const Partition&)>& visit) override {
    const std::scoped_lock lock(mutex_);
    for (const auto batch : Batches(values, client_.batch())) {
      TableChange passing;
      TableChange& entry = change_ ? TableEntry(table.database, table.name) : passing;
      ReadPartitions(AsStored(table), batch, entry);
      for (const PartitionValues& one : batch) {
        if (const std::optional<Partition>& found = entry.partitions[one].after) visit(*found);
      }
    }
  }

  std::optional<Partition> FindPartition(const Table& table,
                                         std::span<const std::string> values) override {
    const std::scoped_lock lock(mutex_);
    std::optional<Partition> found;
    const PartitionValues key(values.begin(), values.end());
    VisitPartitions(table, {&key, 1}, [&](const Partition& partition) { found = partition; });
    // A change would send them back as if they were new.
    if (found && !change_) found->statistics = GetStatistics(client_, table, &*found);
    return found;
  }

  void PutPartitions(const Table& table, std::span<const Partition> partitions) override {
    EditPartitions(table, partitions, /*keep=*/true);
  }

  void DropPartitions(const Table& table, std::span<const Partition> partitions) override {
    EditPartitions(table, partitions, /*keep=*/false);
  }

  bool ExchangePartitions(const Table& from, const Table& to, std::span<const std::string> leading,
                          size_t count) override {
    if (CountPartitions(client_, from, leading) != count) return false;
    InChange([&](Change& change) {
      change.commit = [this, from, to, values = PartitionValues(leading.begin(), leading.end())] {
        remote::ExchangePartitions(client_, from, to, values);
        const std::string name = PartitionName(from.partition_columns, values);
        RequireMoved(JoinPath(from.storage.location, name), JoinPath(to.storage.location, name));
      };
    });
    return true;
  }

  std::vector<PermanentFunction> ListFunctions(std::string_view database) override {
    auto names = client_.Ask<std::vector<std::string>>("get_functions", std::string(database),
                                                       std::string("*"));
    std::ranges::sort(names);
    std::vector<PermanentFunction> functions;
    for (const std::string& name : names) {
      if (auto function = FindFunction(database, name)) functions.push_back(*std::move(function));
    }
    return functions;
  }

  std::optional<PermanentFunction> FindFunction(std::string_view database,
                                                std::string_view name) override {
    // Hive 2.3 does not say in a way of its own that a function is missing.
    const auto names = client_.Ask<std::vector<std::string>>("get_functions", std::string(database),
                                                             std::string("*"));
    if (std::ranges::count(names, name) == 0) return std::nullopt;
    return IfFound([&] {
      return hms::FromThrift(
          client_.Ask<hms::Function>("get_function", std::string(database), std::string(name)));
    });
  }

  void CreateFunction(const PermanentFunction& function) override {
    client_.Tell("create_function", hms::ToThrift(function));
  }

  bool DropFunction(std::string_view database, std::string_view name) override {
    if (!FindFunction(database, name)) return false;
    client_.Tell("drop_function", std::string(database), std::string(name));
    return true;
  }

  std::vector<Table> ListDependents(const Table& table) override {
    std::vector<Table> dependents;
    InChange([&](Change& change) {
      std::set<std::pair<std::string, std::string>> names;
      for (auto& name : GetReferringTables(client_, table)) names.insert(std::move(name));
      for (auto& name : GetTableNamesOfTypes(client_, {"MATERIALIZED_VIEW"})) {
        names.insert(std::move(name));
      }
      for (const auto& [name, entry] : change.tables) names.insert(name);
      for (const auto& [database, name] : names) {
        const std::optional<Table>& other = TableEntry(database, name).after;
        if (other && DependsOn(*other, table.QualifiedName())) dependents.push_back(*other);
      }
    });
    return dependents;
  }

  std::vector<LocationUse> ListUses(std::string_view path) override {
    std::vector<LocationUse> uses;
    InChange([&](Change& change) {
      if (!locations_) locations_.emplace(client_);
      uses = locations_->ListUses(path, change);
    });
    return uses;
  }

  std::vector<Link> ListLinks() override {
    std::vector<Link> links;
    InChange([&](Change& /*change*/) {
      if (!locations_) locations_.emplace(client_);
      links = locations_->ListLinks();
    });
    return links;
  }

 private:
  std::optional<hms::Database> Shown(const std::string& name) {
    std::optional<hms::Database> database;
    InChange([&](Change& change) {
      if (!change.shown_databases.contains(name)) {
        change.shown_databases.emplace(name, GetDatabase(client_, name, /*as_stored=*/false));
      }
      database = change.shown_databases[name];
    });
    return database;
  }

  void InChange(const std::function<void(Change&)>& work) override {
    const std::scoped_lock lock(mutex_);
    if (change_) return work(*change_);
    locations_.reset();
    try {
      work(change_.emplace());
    } catch (...) {
      change_.reset();
      throw;
    }
    ledger_.Commit(std::exchange(change_, std::nullopt).value_or(Change()));
  }

  Change& Pending() { return change_ ? *change_ : no_change_; }

  Versions<Database>& DatabaseEntry(std::string_view name) {
    auto& databases = Pending().databases;
    if (const auto found = databases.find(name); found != databases.end()) return found->second;
    std::optional<Database> stored;
    if (auto found = GetDatabase(client_, name, /*as_stored=*/true)) {
      stored = hms::FromThrift(*std::move(found));
    }
    return databases[std::string(name)] = {stored, stored};
  }

  Versions<Database>& RequireDatabase(std::string_view name) {
    Versions<Database>& entry = DatabaseEntry(name);
    if (entry.after) return entry;
    throw Error(ErrorCode::kDatabaseNotFound, "Database {} does not exist", name);
  }

  TableChange& TableEntry(std::string_view database, std::string_view name) {
    auto& tables = Pending().tables;
    const std::pair<std::string, std::string> key(database, name);
    if (const auto found = tables.find(key); found != tables.end()) return found->second;
    std::optional<Table> stored = GetTable(client_, database, name);
    if (stored && stored->kind != TableKind::kView) {
      stored->constraints = GetConstraints(client_, *stored);
      stored->statistics = GetStatistics(client_, *stored, nullptr);
    }
    TableChange& entry = tables[key];
    entry.before = entry.after = stored;
    return entry;
  }

  TableChange& RequireTable(std::string_view database, std::string_view name) {
    TableChange& entry = TableEntry(database, name);
    if (entry.after) return entry;
    throw Error(ErrorCode::kTableNotFound, "Table not found: {}.{}", database, name);
  }

  TableChange& RequireFreeName(const Table& table) {
    RequireDatabase(table.database);
    TableChange& entry = TableEntry(table.database, table.name);
    if (!entry.after) return entry;
    throw Error(ErrorCode::kTableExists, "Table {} already exists", table.QualifiedName());
  }

  const TableChange* PendingEntry(const Table& table) {
    const auto found = Pending().tables.find({table.database, table.name});
    return found != Pending().tables.end() ? &found->second : nullptr;
  }

  // What the metastore knows the table as. Null if it does not have it.
  const Table* AsStored(const Table& table) {
    const TableChange* entry = PendingEntry(table);
    if (entry == nullptr) return &table;
    return entry->before ? &*entry->before : nullptr;
  }

  void ReadPartitions(const Table* stored, std::span<const PartitionValues> values,
                      TableChange& entry) {
    std::vector<PartitionValues> unknown;
    std::ranges::copy_if(values, std::back_inserter(unknown),
                         [&](const auto& one) { return !entry.partitions.contains(one); });
    std::vector<Partition> found;
    if (stored != nullptr) found = GetPartitions(client_, *stored, unknown);
    for (const PartitionValues& one : unknown) entry.partitions.try_emplace(one);
    for (const Partition& partition : found)
      entry.partitions[partition.values] = {partition, partition};
  }

  void EditPartitions(const Table& table, std::span<const Partition> partitions, bool keep) {
    InChange([&](Change&) {
      TableChange& entry = RequireTable(table.database, table.name);
      std::vector<PartitionValues> values;
      for (const Partition& partition : partitions) values.push_back(partition.values);
      ReadPartitions(AsStored(table), values, entry);
      for (const Partition& partition : partitions) {
        entry.partitions[partition.values].after = keep ? std::optional(partition) : std::nullopt;
      }
    });
  }

  Client client_;
  Ledger ledger_;
  RemoteTransactions transactions_;
  std::recursive_mutex mutex_;
  std::optional<Change> change_;
  Change no_change_;
  std::optional<LocationIndex> locations_;
};

}  // namespace
}  // namespace skep::remote

namespace skep {

std::unique_ptr<Catalog> OpenRemoteCatalog(std::string_view uris, std::string_view warehouse,
                                           const Settings& settings) {
  return std::make_unique<remote::RemoteCatalog>(
      remote::ReadOptions(uris, settings), remote::FolderOfLedger(NormalizePath(warehouse), uris));
}

}  // namespace skep
