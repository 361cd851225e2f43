#include "catalog/sql/sql_catalog.h"

#include <algorithm>
#include <boost/scope/scope_exit.hpp>
#include <random>
#include <set>
#include <unordered_map>

#include "catalog/commit_marks.h"
#include "catalog/default_database.h"
#include "catalog/record.h"
#include "catalog/sql/sql_transactions.h"
#include "common/batches.h"
#include "common/error.h"
#include "common/properties.h"
#include "fs/file_system.h"
#include "types/hash.h"

namespace skep {
namespace {

using Parameter = SqlConnection::Parameter;

// Each statement is a round trip to PostgreSQL, so one handles this many partitions.
constexpr size_t kBatch = 200;

std::vector<std::string> FirstColumn(SqlConnection::Statement rows) {
  std::vector<std::string> names;
  while (rows.Step()) names.emplace_back(rows.Text(0));
  return names;
}

std::optional<int64_t> FindTableId(SqlConnection& sql, std::string_view database,
                                   std::string_view name) {
  return transaction_store::FindNumber(sql, "SELECT id FROM tables WHERE database = ? AND name = ?",
                                       {database, name});
}

int64_t TableId(SqlConnection& sql, std::string_view database, std::string_view name) {
  if (const std::optional<int64_t> id = FindTableId(sql, database, name)) return *id;
  throw Error(ErrorCode::kTableNotFound, "Table not found: {}.{}", database, name);
}

// Completes a statement that ends in WHERE with the condition that picks these partitions.
SqlConnection::Statement QueryByKeys(SqlConnection& sql, std::string_view start, int64_t table_id,
                                     std::span<const std::string> keys) {
  std::vector<Parameter> parameters = {table_id};
  for (const std::string& key : keys) parameters.emplace_back(key);
  auto statement =
      sql.Query(fmt::format("{} table_id = ? AND key IN ({})", start, Repeated("?", keys.size())));
  statement.BindAll(parameters);
  return statement;
}

void PutDependencies(SqlConnection& sql, int64_t id, const Table& table) {
  std::set<std::string_view> sources;
  if (table.kind == TableKind::kMaterializedView) {
    sources.insert(table.view_sources.begin(), table.view_sources.end());
  }
  for (const Constraint& constraint : table.constraints) {
    if (!constraint.parent_table.empty()) sources.insert(constraint.parent_table);
  }
  sql.Execute("DELETE FROM dependencies WHERE table_id = ?", {id});
  for (const std::string_view source : sources) {
    sql.Execute("INSERT INTO dependencies VALUES (?, ?)", {id, source});
  }
}

// By its length, as PostgreSQL cannot index the record of a wide table.
int64_t PutStorage(SqlConnection& sql, int64_t table_id, std::string_view record) {
  auto row = sql.Query(
      "SELECT id FROM storages WHERE table_id = ?1 AND length(record) = length(?2) AND record = ?2",
      {table_id, record});
  while (!row.Step()) {
    sql.Execute("INSERT INTO storages (table_id, record) VALUES (?, ?)", {table_id, record});
    row.Bind({table_id, record});
  }
  return row.Integer(0);
}

// Random, so that neither a rollback nor a new table of the same name can bring one back.
void RenewPartitionsVersion(SqlConnection& sql, int64_t table_id) {
  std::random_device random;
  sql.Execute("UPDATE tables SET partitions_version = ? WHERE id = ?",
              {std::uniform_int_distribution<int64_t>(1)(random), table_id});
}

// Above the keys of transactions and tables. Two marks that share one only delay a recovery.
int64_t KeyOfMark(std::string_view mark) {
  return (5 * transaction_store::kSnapshotKeys) + static_cast<uint32_t>(HiveMurmur3(mark));
}

class SqlCatalog final : public Catalog, public CommitMarks {
 public:
  SqlCatalog(std::unique_ptr<SqlBackend> backend, SqlCatalogOptions options)
      : backend_(std::move(backend)),
        root_(std::move(options.root)),
        is_private_(options.is_private),
        transactions_(*backend_) {}

  void Atomically(const std::function<void()>& work) override {
    backend_->Write([&](SqlConnection&) {
      if (open_changes_++ == 0) links_.reset();
      const boost::scope::scope_exit closing([&] { --open_changes_; });
      work();
    });
  }

  // Every server must choose alike, whatever warehouse it was started with.
  std::optional<std::string> FolderForDatabases() override {
    if (!root_.empty()) return std::nullopt;
    return FindDatabase(kDefaultDatabase).value_or(Database()).location;
  }

  TransactionManager& transactions() override { return transactions_; }

  std::string Warehouse() override { return FolderForDatabases().value_or(root_); }

  void PutMark(std::string_view folder, std::string_view mark,
               std::span<const std::string> kept) override {
    const std::string key = Relative(folder);
    backend_->Write([&](SqlConnection& sql) {
      for (const std::string& old :
           FirstColumn(sql.Query("SELECT mark FROM marks WHERE folder = ?", {key}))) {
        if (std::ranges::count(kept, old) > 0) continue;
        sql.Execute("DELETE FROM marks WHERE folder = ? AND mark = ?", {key, old});
      }
      sql.Execute("INSERT INTO marks VALUES (?, ?)", {key, mark});
    });
  }

  bool HasMark(std::string_view mark) override {
    bool found = false;
    backend_->Write([&](SqlConnection& sql) {
      found = sql.Query("SELECT 1 FROM marks WHERE mark = ?", {mark}).Step();
    });
    return found;
  }

  std::shared_ptr<void> Claim(std::string_view mark) override {
    std::shared_ptr<LiveLocks> locks = backend_->NewLocks();
    if (locks->TryExclusive(KeyOfMark(mark))) return locks;
    throw Error(ErrorCode::kConflict, "Another statement holds the lock of the journal {}", mark);
  }

  bool IsClaimed(std::string_view mark) override {
    return !backend_->NewLocks()->HeldExclusively({{KeyOfMark(mark)}}).empty();
  }

  void Exclusively(const std::function<void()>& work) override { Atomically(work); }

  std::vector<std::string> ListDatabases() override {
    return Peek([](SqlConnection& sql) {
      return FirstColumn(sql.Query("SELECT name FROM databases ORDER BY name"));
    });
  }

  std::optional<Database> FindDatabase(std::string_view name) override {
    return Peek([&](SqlConnection& sql) -> std::optional<Database> {
      auto row = sql.Query("SELECT location, record FROM databases WHERE name = ?", {name});
      if (!row.Step()) return std::nullopt;
      Database database{.name = std::string(name), .location = Absolute(row.Text(0))};
      DecodeRecord(row.Text(1), database);
      return database;
    });
  }

  void CreateDatabase(const Database& database) override {
    backend_->Write([&](SqlConnection& sql) {
      if (sql.Execute("INSERT INTO databases VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
                      {database.name, Relative(database.location), EncodeRecord(database)}) == 0) {
        throw Error(ErrorCode::kDatabaseExists, "Database {} already exists", database.name);
      }
    });
  }

  void AlterDatabase(const Database& database) override {
    backend_->Write([&](SqlConnection& sql) {
      RequireDatabase(database.name);
      sql.Execute("UPDATE databases SET location = ?, record = ? WHERE name = ?",
                  {Relative(database.location), EncodeRecord(database), database.name});
    });
  }

  void DropDatabase(std::string_view name) override {
    backend_->Write([&](SqlConnection& sql) {
      RequireDatabase(name);
      if (!ListTables(name).empty()) {
        throw Error(ErrorCode::kSemantic, "Database {} is not empty", name)
            .Remedy("Drop its tables first, or add CASCADE.");
      }
      sql.Execute("DELETE FROM databases WHERE name = ?", {name});
    });
  }

  std::vector<std::string> ListTables(std::string_view database) override {
    return Peek([&](SqlConnection& sql) {
      return FirstColumn(
          sql.Query("SELECT name FROM tables WHERE database = ? ORDER BY name", {database}));
    });
  }

  std::optional<Table> FindTable(std::string_view database, std::string_view name) override {
    return Peek([&](SqlConnection& sql) -> std::optional<Table> {
      auto row = sql.Query(
          "SELECT database, name, location, record FROM tables WHERE database = ? AND name = ?",
          {database, name});
      if (!row.Step()) return std::nullopt;
      return ReadTable(row);
    });
  }

  void CreateTable(const Table& table) override {
    backend_->Write([&](SqlConnection& sql) {
      RequireFreeName(table);
      sql.Execute(
          "INSERT INTO tables (database, name, location, record) VALUES (?, ?, ?, ?)",
          {table.database, table.name, Relative(table.storage.location), EncodeRecord(table)});
      PutDependencies(sql, TableId(sql, table.database, table.name), table);
      if (HasWriteIds(table)) transactions_.AddTable(table.QualifiedName());
    });
  }

  void AlterTable(std::string_view database, std::string_view name, const Table& changed) override {
    backend_->Write([&](SqlConnection& sql) {
      const int64_t id = TableId(sql, database, name);
      if (database != changed.database || name != changed.name) {
        RequireFreeName(changed);
        if (const std::optional<Table> old = FindTable(database, name)) ForgetMarks(sql, *old);
      }
      sql.Execute("UPDATE tables SET database = ?, name = ?, location = ?, record = ? WHERE id = ?",
                  {changed.database, changed.name, Relative(changed.storage.location),
                   EncodeRecord(changed), id});
      PutDependencies(sql, id, changed);
      if (!HasWriteIds(changed)) return;
      const std::string old_name = fmt::format("{}.{}", database, name);
      if (old_name != changed.QualifiedName()) {
        transactions_.RenameTable(old_name, changed.QualifiedName());
      }
      transactions_.AddTable(changed.QualifiedName());
    });
  }

  void DropTable(std::string_view database, std::string_view name) override {
    backend_->Write([&](SqlConnection& sql) {
      const std::optional<Table> table = FindTable(database, name);
      sql.Execute("DELETE FROM tables WHERE id = ?", {TableId(sql, database, name)});
      if (table) ForgetMarks(sql, *table);
      if (table && HasWriteIds(*table)) transactions_.DropTable(table->QualifiedName());
    });
  }

  std::vector<Partition> ListPartitions(const Table& table) override {
    std::vector<Partition> partitions;
    backend_->Read([&](SqlConnection& sql) {
      auto rows = sql.Query(
          "SELECT key, storage_id, p.location, p.record FROM partitions p JOIN tables ON "
          "id = table_id WHERE database = ? AND name = ?",
          {table.database, table.name});
      PartitionDecoder decoder(*this, sql);
      while (rows.Step()) partitions.push_back(decoder.Decode(rows.Text(0), PartitionRow(rows)));
    });
    std::ranges::sort(partitions, {}, &Partition::values);
    return partitions;
  }

  std::vector<PartitionValues> ListPartitionValues(const Table& table) override {
    return Peek([&](SqlConnection& sql) {
      auto rows = sql.Query(
          "SELECT key FROM partitions JOIN tables ON id = table_id WHERE database = ? AND name = ?",
          {table.database, table.name});
      std::vector<PartitionValues> values;
      while (rows.Step()) DecodeRecord(rows.Text(0), values.emplace_back());
      return values;
    });
  }

  void VisitPartitions(const Table& table, std::span<const PartitionValues> values,
                       const std::function<void(const Partition&)>& visit) override {
    backend_->Read([&](SqlConnection& sql) {
      const std::optional<int64_t> id = FindTableId(sql, table.database, table.name);
      if (!id) return;
      PartitionDecoder decoder(*this, sql);
      for (const std::span<const PartitionValues> batch : Batches(values, kBatch)) {
        std::vector<std::string> keys;
        for (const PartitionValues& one : batch) keys.push_back(EncodeRecord(one));
        auto rows = QueryByKeys(
            sql, "SELECT key, storage_id, location, record FROM partitions WHERE", *id, keys);
        std::unordered_map<std::string, PartitionRow> found(keys.size());
        while (rows.Step()) found.emplace(rows.Text(0), PartitionRow(rows));
        for (const std::string& key : keys) {
          if (const auto row = found.find(key); row != found.end()) {
            visit(decoder.Decode(key, row->second));
          }
        }
      }
    });
  }

  std::optional<Partition> FindPartition(const Table& table,
                                         std::span<const std::string> values) override {
    std::optional<Partition> found;
    const PartitionValues key(values.begin(), values.end());
    VisitPartitions(table, {&key, 1}, [&](const Partition& partition) { found = partition; });
    return found;
  }

  void PutPartitions(const Table& table, std::span<const Partition> partitions) override {
    backend_->Write([&](SqlConnection& sql) {
      struct Row {
        int64_t storage = 0;
        std::string location;
        std::string record;
      };
      const int64_t id = TableId(sql, table.database, table.name);
      if (!partitions.empty()) RenewPartitionsVersion(sql, id);
      std::unordered_map<std::string, int64_t> storage_ids;
      for (const std::span<const Partition> batch : Batches(partitions, kBatch)) {
        std::map<std::string, Row> rows;
        for (const Partition& partition : batch) {
          auto [storage, is_new] = storage_ids.try_emplace(EncodeRecord(partition.storage));
          if (is_new) storage->second = PutStorage(sql, id, storage->first);
          rows[EncodeRecord(partition.values)] = {
              storage->second, Relative(partition.storage.location), EncodeRecord(partition)};
        }
        std::vector<Parameter> parameters;
        for (const auto& [key, row] : rows) {
          parameters.insert(parameters.end(), {id, key, row.storage, row.location, row.record});
        }
        sql.Query(fmt::format("INSERT INTO partitions VALUES {} ON CONFLICT (table_id, key) DO "
                              "UPDATE SET storage_id = excluded.storage_id, "
                              "location = excluded.location, record = excluded.record",
                              Repeated("(?, ?, ?, ?, ?)", rows.size())))
            .BindAll(parameters)
            .Step();
      }
    });
  }

  void DropPartitions(const Table& table, std::span<const Partition> partitions) override {
    backend_->Write([&](SqlConnection& sql) {
      const int64_t id = TableId(sql, table.database, table.name);
      if (!partitions.empty()) RenewPartitionsVersion(sql, id);
      for (const std::span<const Partition> batch : Batches(partitions, kBatch)) {
        std::vector<std::string> keys;
        for (const Partition& partition : batch) keys.push_back(EncodeRecord(partition.values));
        QueryByKeys(sql, "DELETE FROM partitions WHERE", id, keys).Step();
      }
    });
  }

  std::optional<int64_t> PartitionsVersion(const Table& table) override {
    return Peek([&](SqlConnection& sql) {
      return transaction_store::FindNumber(
          sql, "SELECT partitions_version FROM tables WHERE database = ? AND name = ?",
          {table.database, table.name});
    });
  }

  std::vector<PermanentFunction> ListFunctions(std::string_view database) override {
    return Peek([&](SqlConnection& sql) {
      auto rows = sql.Query("SELECT name, record FROM functions WHERE database = ? ORDER BY name",
                            {database});
      std::vector<PermanentFunction> functions;
      while (rows.Step()) {
        functions.push_back({.database = std::string(database), .name = std::string(rows.Text(0))});
        DecodeRecord(rows.Text(1), functions.back());
      }
      return functions;
    });
  }

  void CreateFunction(const PermanentFunction& function) override {
    backend_->Write([&](SqlConnection& sql) {
      RequireDatabase(function.database);
      if (sql.Execute("INSERT INTO functions VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
                      {function.database, function.name, EncodeRecord(function)}) == 0) {
        throw Error(ErrorCode::kSemantic, "Function {}.{} already exists", function.database,
                    function.name);
      }
    });
  }

  bool DropFunction(std::string_view database, std::string_view name) override {
    bool dropped = false;
    backend_->Write([&](SqlConnection& sql) {
      dropped = sql.Execute("DELETE FROM functions WHERE database = ? AND name = ?",
                            {database, name}) > 0;
    });
    return dropped;
  }

  std::vector<Table> ListDependents(const Table& table) override {
    return Peek([&](SqlConnection& sql) {
      auto rows = sql.Query(
          "SELECT database, name, location, record FROM tables JOIN dependencies ON id = table_id "
          "WHERE source = ? ORDER BY database, name",
          {table.QualifiedName()});
      std::vector<Table> dependents;
      while (rows.Step()) dependents.push_back(ReadTable(rows));
      return dependents;
    });
  }

  std::vector<LocationUse> ListUses(std::string_view path) override {
    return Peek([&](SqlConnection& sql) { return ReadUses(sql, path); });
  }

  std::vector<Link> ListLinks() override {
    return Peek([&](SqlConnection& sql) {
      if (links_ && open_changes_ > 0) return *links_;
      std::vector<std::string> locations = FirstColumn(
          sql.Query("SELECT location FROM tables UNION ALL SELECT location FROM partitions"));
      for (std::string& location : locations) location = Absolute(location);
      return links_.emplace(LinksAmong(locations));
    });
  }

 private:
  template <typename Query>
  std::invoke_result_t<Query, SqlConnection&> Peek(const Query& query) {
    std::invoke_result_t<Query, SqlConnection&> result;
    backend_->Peek([&](SqlConnection& sql) { result = query(sql); });
    return result;
  }

  std::vector<LocationUse> ReadUses(SqlConnection& sql, std::string_view path) const {
    auto rows = sql.Query("SELECT * FROM locations WHERE location BETWEEN ? AND ?");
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

  // Whoever drops or renames a managed table has settled its last commit. The folder of an external
  // one may still have the journal.
  void ForgetMarks(SqlConnection& sql, const Table& table) const {
    if (table.kind == TableKind::kExternal || table.storage.location.empty()) return;
    sql.Execute("DELETE FROM marks WHERE folder = ?", {Relative(table.storage.location)});
  }

  bool HasWriteIds(const Table& table) const {
    return !is_private_ && IsTrue(table.parameters, "transactional");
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

  Table ReadTable(const SqlConnection::Statement& row) const {
    Table table{.database = std::string(row.Text(0)), .name = std::string(row.Text(1))};
    table.storage.location = Absolute(row.Text(2));
    DecodeRecord(row.Text(3), table);
    return table;
  }

  // The columns that follow a partition's key.
  struct PartitionRow {
    explicit PartitionRow(const SqlConnection::Statement& row)
        : storage(row.Integer(1)), location(row.Text(2)), record(row.Text(3)) {}

    int64_t storage;
    std::string location;
    std::string record;
  };

  // Neighbours are mostly stored alike, and copying their storage would take most of the time.
  class PartitionDecoder {
   public:
    PartitionDecoder(const SqlCatalog& catalog, SqlConnection& sql)
        : catalog_(catalog), sql_(sql) {}

    // The result lasts until the next call.
    const Partition& Decode(std::string_view key, const PartitionRow& row) {
      if (std::exchange(storage_id_, row.storage) != row.storage) {
        partition_.storage = StorageOf(row.storage);
      }
      partition_ = {.storage = std::move(partition_.storage)};
      DecodeRecord(key, partition_.values);
      partition_.storage.location = catalog_.Absolute(row.location);
      DecodeRecord(row.record, partition_);
      return partition_;
    }

   private:
    const Storage& StorageOf(int64_t id) {
      auto [storage, is_new] = storages_.try_emplace(id);
      if (is_new) {
        auto stored = sql_.Query("SELECT record FROM storages WHERE id = ?", {id});
        DecodeRecord(stored.Step() ? stored.Text(0) : "", storage->second);
      }
      return storage->second;
    }

    const SqlCatalog& catalog_;
    SqlConnection& sql_;
    std::unordered_map<int64_t, Storage> storages_;
    std::optional<int64_t> storage_id_;
    Partition partition_;
  };

  const std::unique_ptr<SqlBackend> backend_;
  const std::string root_;
  const bool is_private_;
  SqlTransactions transactions_;
  // These are for the holder of the backend.
  int open_changes_ = 0;
  std::optional<std::vector<Link>> links_;
};

}  // namespace

std::unique_ptr<Catalog> MakeSqlCatalog(std::unique_ptr<SqlBackend> backend,
                                        SqlCatalogOptions options) {
  return std::make_unique<SqlCatalog>(std::move(backend), std::move(options));
}

}  // namespace skep
