#include "catalog/embedded_catalog.h"

#include <algorithm>
#include <mutex>
#include <set>
#include <unordered_map>

#include "catalog/embedded_transactions.h"
#include "catalog/record.h"
#include "catalog/sqlite.h"
#include "common/error.h"
#include "common/properties.h"
#include "fs/file_system.h"

namespace skep {
namespace {

constexpr int64_t kSchemaVersion = 2;

// Partitions that are stored alike, as most are, share one row of `storages`.
constexpr const char* kSchema = R"(
CREATE TABLE databases (
  name TEXT PRIMARY KEY, location TEXT NOT NULL, record TEXT NOT NULL);
CREATE TABLE tables (
  id INTEGER PRIMARY KEY, database TEXT NOT NULL REFERENCES databases, name TEXT NOT NULL,
  location TEXT NOT NULL, record TEXT NOT NULL, UNIQUE (database, name));
CREATE TABLE dependencies (
  table_id INTEGER NOT NULL REFERENCES tables ON DELETE CASCADE, source TEXT NOT NULL,
  PRIMARY KEY (table_id, source)) WITHOUT ROWID;
CREATE TABLE storages (
  id INTEGER PRIMARY KEY, table_id INTEGER NOT NULL REFERENCES tables ON DELETE CASCADE,
  record TEXT NOT NULL, UNIQUE (table_id, record));
CREATE TABLE partitions (
  table_id INTEGER NOT NULL REFERENCES tables ON DELETE CASCADE, key TEXT NOT NULL,
  storage_id INTEGER NOT NULL, location TEXT NOT NULL, record TEXT NOT NULL,
  PRIMARY KEY (table_id, key)) WITHOUT ROWID;
CREATE INDEX dependencies_by_source ON dependencies (source);
CREATE INDEX tables_by_location ON tables (location);
CREATE INDEX partitions_by_location ON partitions (location);
CREATE VIEW locations (database, name, location) AS
  SELECT name, '', location FROM databases
  UNION ALL SELECT database, name, location FROM tables
  UNION ALL SELECT database, name, p.location FROM partitions p JOIN tables ON id = table_id;
)";

// A writer takes its lock first, so two never deadlock by upgrading their read locks.
void InTransaction(Sqlite& sqlite, const std::function<void()>& work, bool writes = true) {
  const bool nested = sqlite.InTransaction();
  const char* begin = writes ? "BEGIN IMMEDIATE" : "BEGIN";
  sqlite.ExecuteScript(nested ? "SAVEPOINT part" : begin);
  try {
    work();
    sqlite.ExecuteScript(nested ? "RELEASE part" : "COMMIT");
  } catch (...) {
    sqlite.TryScript(nested ? "ROLLBACK TO part; RELEASE part" : "ROLLBACK");
    throw;
  }
}

int64_t SchemaVersion(Sqlite& sqlite) {
  auto row = sqlite.Query("PRAGMA user_version");
  row.Step();
  return row.Integer(0);
}

// An empty file has version 0.
void Upgrade(Sqlite& sqlite, int64_t from) {
  if (from < 1) {
    sqlite.ExecuteScript(kSchema);
    const Database database{.comment = "Default Hive database", .owner = "public"};
    sqlite.Execute("INSERT INTO databases VALUES (?, '.', ?)",
                   {kDefaultDatabase, EncodeRecord(database)});
  }
  if (from < 2) sqlite.ExecuteScript(transaction_store::kSchema);
  sqlite.ExecuteScript(fmt::format("PRAGMA user_version = {}", kSchemaVersion).c_str());
}

std::unique_ptr<Sqlite> Connect(const std::string& path) {
  auto sqlite = std::make_unique<Sqlite>(path);
  // Below EXTRA, a loss of power can undo the last commit, and with it a write id that is in use.
  sqlite->ExecuteScript("PRAGMA foreign_keys = ON; PRAGMA synchronous = EXTRA");
  int64_t version = SchemaVersion(*sqlite);
  if (version < kSchemaVersion) {
    InTransaction(*sqlite, [&] {
      version = SchemaVersion(*sqlite);
      if (version >= kSchemaVersion) return;  // Another process came first.
      Upgrade(*sqlite, std::exchange(version, kSchemaVersion));
    });
  }
  if (version != kSchemaVersion) {
    throw Error(ErrorCode::kCatalog, "The catalog {} has schema version {}, and this Skep reads {}",
                path, version, kSchemaVersion)
        .Remedy("Use the release of Skep that wrote it, or a later one.");
  }
  return sqlite;
}

std::vector<std::string> FirstColumn(Sqlite::Statement rows) {
  std::vector<std::string> names;
  while (rows.Step()) names.emplace_back(rows.Text(0));
  return names;
}

class EmbeddedCatalog final : public Catalog {
 public:
  // Without a root, it stays in memory.
  explicit EmbeddedCatalog(std::string root)
      : root_(std::move(root)), transactions_(TransactionAccess()) {}

  void Atomically(const std::function<void()>& work) override {
    const std::scoped_lock lock(mutex_);
    if (!on_disk_ && !root_.empty()) {
      const std::string file = File();
      FileSystem::For(file).CreateDirectories(ParentPath(file));
      OpenFile();
    }
    InTransaction(Connection(), work);
  }

  TransactionManager& transactions() override { return transactions_; }

  std::vector<std::string> ListDatabases() override {
    const std::scoped_lock lock(mutex_);
    return FirstColumn(Connection().Query("SELECT name FROM databases ORDER BY name"));
  }

  std::optional<Database> FindDatabase(std::string_view name) override {
    const std::scoped_lock lock(mutex_);
    auto row = Connection().Query("SELECT location, record FROM databases WHERE name = ?", {name});
    if (!row.Step()) return std::nullopt;
    Database database{.name = std::string(name), .location = Absolute(row.Text(0))};
    DecodeRecord(row.Text(1), database);
    return database;
  }

  void CreateDatabase(const Database& database) override {
    Atomically([&] {
      if (sqlite_->Execute("INSERT OR IGNORE INTO databases VALUES (?, ?, ?)",
                           {database.name, Relative(database.location), EncodeRecord(database)}) ==
          0) {
        throw Error(ErrorCode::kDatabaseExists, "Database {} already exists", database.name);
      }
    });
  }

  void AlterDatabase(const Database& database) override {
    Atomically([&] {
      RequireDatabase(database.name);
      sqlite_->Execute("UPDATE databases SET location = ?, record = ? WHERE name = ?",
                       {Relative(database.location), EncodeRecord(database), database.name});
    });
  }

  void DropDatabase(std::string_view name) override {
    Atomically([&] {
      RequireDatabase(name);
      if (!ListTables(name).empty()) {
        throw Error(ErrorCode::kSemantic, "Database {} is not empty", name)
            .Remedy("Drop its tables first, or add CASCADE.");
      }
      sqlite_->Execute("DELETE FROM databases WHERE name = ?", {name});
    });
  }

  std::vector<std::string> ListTables(std::string_view database) override {
    const std::scoped_lock lock(mutex_);
    return FirstColumn(
        Connection().Query("SELECT name FROM tables WHERE database = ? ORDER BY name", {database}));
  }

  std::optional<Table> FindTable(std::string_view database, std::string_view name) override {
    const std::scoped_lock lock(mutex_);
    auto row = Connection().Query(
        "SELECT database, name, location, record FROM tables WHERE database = ? AND name = ?",
        {database, name});
    if (!row.Step()) return std::nullopt;
    return ReadTable(row);
  }

  void CreateTable(const Table& table) override {
    Atomically([&] {
      RequireFreeName(table);
      sqlite_->Execute(
          "INSERT INTO tables VALUES (NULL, ?, ?, ?, ?)",
          {table.database, table.name, Relative(table.storage.location), EncodeRecord(table)});
      PutDependencies(TableId(table.database, table.name), table);
      if (HasWriteIds(table)) transactions_.AddTable(table.QualifiedName());
    });
  }

  void AlterTable(std::string_view database, std::string_view name, const Table& changed) override {
    Atomically([&] {
      const int64_t id = TableId(database, name);
      if (database != changed.database || name != changed.name) RequireFreeName(changed);
      sqlite_->Execute(
          "UPDATE tables SET database = ?, name = ?, location = ?, record = ? WHERE id = ?",
          {changed.database, changed.name, Relative(changed.storage.location),
           EncodeRecord(changed), id});
      PutDependencies(id, changed);
      if (!HasWriteIds(changed)) return;
      const std::string old_name = fmt::format("{}.{}", database, name);
      if (old_name != changed.QualifiedName()) {
        transactions_.RenameTable(old_name, changed.QualifiedName());
      }
      transactions_.AddTable(changed.QualifiedName());
    });
  }

  void DropTable(std::string_view database, std::string_view name) override {
    Atomically([&] {
      const std::optional<Table> table = FindTable(database, name);
      sqlite_->Execute("DELETE FROM tables WHERE id = ?", {TableId(database, name)});
      if (table && HasWriteIds(*table)) transactions_.DropTable(table->QualifiedName());
    });
  }

  std::vector<Partition> ListPartitions(const Table& table) override {
    const std::scoped_lock lock(mutex_);
    std::vector<Partition> partitions = ReadPartitions(Connection().Query(
        "SELECT key, storage_id, p.location, p.record FROM partitions p JOIN tables ON "
        "id = table_id WHERE database = ? AND name = ?",
        {table.database, table.name}));
    std::ranges::sort(partitions, {}, &Partition::values);
    return partitions;
  }

  std::optional<Partition> FindPartition(const Table& table,
                                         std::span<const std::string> values) override {
    const std::scoped_lock lock(mutex_);
    std::vector<Partition> found = ReadPartitions(Connection().Query(
        "SELECT key, storage_id, p.location, p.record FROM partitions p JOIN tables ON "
        "id = table_id WHERE database = ? AND name = ? AND key = ?",
        {table.database, table.name, EncodeRecord(values)}));
    if (found.empty()) return std::nullopt;
    return std::move(found[0]);
  }

  void PutPartitions(const Table& table, std::span<const Partition> partitions) override {
    Atomically([&] {
      const int64_t id = TableId(table.database, table.name);
      std::unordered_map<std::string, int64_t> storage_ids;
      auto insert = sqlite_->Query("INSERT OR REPLACE INTO partitions VALUES (?, ?, ?, ?, ?)");
      for (const Partition& partition : partitions) {
        auto [storage, is_new] = storage_ids.try_emplace(EncodeRecord(partition.storage));
        if (is_new) storage->second = PutStorage(id, storage->first);
        insert
            .Bind({id, EncodeRecord(partition.values), storage->second,
                   Relative(partition.storage.location), EncodeRecord(partition)})
            .Step();
      }
    });
  }

  void DropPartitions(const Table& table, std::span<const Partition> partitions) override {
    Atomically([&] {
      const int64_t id = TableId(table.database, table.name);
      auto remove = sqlite_->Query("DELETE FROM partitions WHERE table_id = ? AND key = ?");
      for (const Partition& partition : partitions) {
        remove.Bind({id, EncodeRecord(partition.values)}).Step();
      }
    });
  }

  std::vector<Table> ListDependents(const Table& table) override {
    const std::scoped_lock lock(mutex_);
    auto rows = Connection().Query(
        "SELECT database, name, location, record FROM tables JOIN dependencies ON id = table_id "
        "WHERE source = ? ORDER BY database, name",
        {table.QualifiedName()});
    std::vector<Table> dependents;
    while (rows.Step()) dependents.push_back(ReadTable(rows));
    return dependents;
  }

  std::vector<LocationUse> ListUses(std::string_view path) override {
    const std::scoped_lock lock(mutex_);
    auto rows = Connection().Query("SELECT * FROM locations WHERE location BETWEEN ? AND ?");
    std::vector<LocationUse> uses;
    const auto add = [&](std::string_view first, std::string_view last) {
      for (rows.Bind({first, last}); rows.Step();) {
        LocationUse use{std::string(rows.Text(0)), std::string(rows.Text(1)),
                        Absolute(rows.Text(2))};
        if (IsWithin(use.location, path) || IsWithin(path, use.location)) {
          uses.push_back(std::move(use));
        }
      }
    };
    // '0' is the character after '/'.
    const std::string stored = path == "/" ? "" : Relative(path);
    add(stored + "/", stored + "0");
    if (!root_.empty() && path != root_ && IsWithin(root_, path)) add(".", ".0");
    for (std::string_view above = path; !above.empty(); above = ParentPath(above)) {
      add(Relative(above), Relative(above));
      if (above == "/") break;
    }
    return uses;
  }

 private:
  std::string File() const { return JoinPath(root_, ".skep/catalog.sqlite"); }

  bool HasWriteIds(const Table& table) const {
    return !root_.empty() && IsTrue(table.parameters, "transactional");
  }

  transaction_store::Access TransactionAccess() {
    using Work = transaction_store::Access::Work;
    const auto read = [this](const Work& work) {
      const std::scoped_lock lock(mutex_);
      InTransaction(Connection(), [&] { work(*sqlite_); }, /*writes=*/false);
    };
    const auto write = [this](const Work& work) { Atomically([&] { work(*sqlite_); }); };
    return {read, write, JoinPath(root_, ".skep/transactions.lock")};
  }

  void OpenFile() {
    sqlite_ = Connect(File());
    on_disk_ = true;
  }

  // Until the file exists, an empty catalog in memory answers for it.
  Sqlite& Connection() {
    if (!on_disk_ && !root_.empty() && FileSystem::For(root_).Stat(File())) OpenFile();
    if (!sqlite_) sqlite_ = Connect(":memory:");
    return *sqlite_;
  }

  std::string Relative(std::string_view location) const {
    if (root_.empty() || root_ == "/" || !IsWithin(location, root_)) return std::string(location);
    return fmt::format(".{}", location.substr(root_.size()));
  }

  std::string Absolute(std::string_view stored) const {
    if (!stored.starts_with('.')) return std::string(stored);
    return fmt::format("{}{}", root_, stored.substr(1));
  }

  void RequireDatabase(std::string_view name) {
    if (FindDatabase(name)) return;
    throw Error(ErrorCode::kDatabaseNotFound, "Database {} does not exist", name);
  }

  void RequireFreeName(const Table& table) {
    RequireDatabase(table.database);
    if (!FindTable(table.database, table.name)) return;
    throw Error(ErrorCode::kTableExists, "Table {} already exists", table.QualifiedName());
  }

  int64_t TableId(std::string_view database, std::string_view name) {
    auto row =
        sqlite_->Query("SELECT id FROM tables WHERE database = ? AND name = ?", {database, name});
    if (row.Step()) return row.Integer(0);
    throw Error(ErrorCode::kTableNotFound, "Table not found: {}.{}", database, name);
  }

  Table ReadTable(const Sqlite::Statement& row) const {
    Table table{.database = std::string(row.Text(0)), .name = std::string(row.Text(1))};
    table.storage.location = Absolute(row.Text(2));
    DecodeRecord(row.Text(3), table);
    return table;
  }

  void PutDependencies(int64_t id, const Table& table) {
    std::set<std::string_view> sources;
    if (table.kind == TableKind::kMaterializedView) {
      sources.insert(table.view_sources.begin(), table.view_sources.end());
    }
    for (const Constraint& constraint : table.constraints) {
      if (!constraint.parent_table.empty()) sources.insert(constraint.parent_table);
    }
    sqlite_->Execute("DELETE FROM dependencies WHERE table_id = ?", {id});
    for (const std::string_view source : sources) {
      sqlite_->Execute("INSERT INTO dependencies VALUES (?, ?)", {id, source});
    }
  }

  int64_t PutStorage(int64_t table_id, std::string_view record) {
    sqlite_->Execute("INSERT OR IGNORE INTO storages VALUES (NULL, ?, ?)", {table_id, record});
    auto row = sqlite_->Query("SELECT id FROM storages WHERE table_id = ? AND record = ?",
                              {table_id, record});
    row.Step();
    return row.Integer(0);
  }

  // While `rows` is being stepped it holds a read lock, so the storages read meanwhile match it.
  std::vector<Partition> ReadPartitions(Sqlite::Statement rows) {
    std::unordered_map<int64_t, Storage> storages;
    std::vector<Partition> partitions;
    while (rows.Step()) {
      auto [storage, is_new] = storages.try_emplace(rows.Integer(1));
      if (is_new) {
        auto row = sqlite_->Query("SELECT record FROM storages WHERE id = ?", {storage->first});
        DecodeRecord(row.Step() ? row.Text(0) : "", storage->second);
      }
      Partition& partition = partitions.emplace_back(Partition{.storage = storage->second});
      DecodeRecord(rows.Text(0), partition.values);
      partition.storage.location = Absolute(rows.Text(2));
      DecodeRecord(rows.Text(3), partition);
    }
    return partitions;
  }

  const std::string root_;
  std::recursive_mutex mutex_;
  std::unique_ptr<Sqlite> sqlite_;
  bool on_disk_ = false;
  EmbeddedTransactions transactions_;
};

}  // namespace

std::unique_ptr<Catalog> OpenEmbeddedCatalog(std::string_view warehouse) {
  std::string root = NormalizePath(warehouse);
  if (!root.starts_with('/')) {
    throw Error(ErrorCode::kUnsupported, "The warehouse {} must be a local folder", root);
  }
  return std::make_unique<EmbeddedCatalog>(std::move(root));
}

std::unique_ptr<Catalog> MakeMemoryCatalog() { return std::make_unique<EmbeddedCatalog>(""); }

}  // namespace skep
