#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/links.h"
#include "catalog/table.h"

namespace skep {

class TransactionManager;

// A database, table or partition, and where it keeps its files.
struct LocationUse {
  std::string database;
  std::string table;  // empty for the database itself
  std::string location;
};

using PartitionValues = std::vector<std::string>;

// The metastore. Each call is atomic, safe on any thread, and touches no table's files. A change
// that throws kCommitUnknown may have been made, so the files that go with it must stay.
class Catalog {
 public:
  virtual ~Catalog() = default;

  // Makes all the calls in `work` one change, undone if it throws, and keeps every other writer
  // waiting meanwhile. Other threads' calls wait too, so `work` must not run a query. Can nest.
  //
  // A Hive metastore has no such thing. There the changes are sent once `work` has returned, other
  // clients do not wait, and a failure after the first change is kCommitUnknown.
  virtual void Atomically(const std::function<void()>& work) = 0;

  // Whether it is a service that speaks Hive's protocol, which cleans ACID tables itself.
  virtual bool IsRemote() const { return false; }
  // The folders in which it wants those of a new database and a new table, if it has a say.
  virtual std::optional<std::string> FolderForDatabases() { return std::nullopt; }
  virtual std::optional<std::string> FolderForTable(const Table& /*table*/) { return std::nullopt; }

  virtual std::vector<std::string> ListDatabases() = 0;
  virtual std::optional<Database> FindDatabase(std::string_view name) = 0;
  virtual void CreateDatabase(const Database& database) = 0;
  virtual void AlterDatabase(const Database& database) = 0;
  virtual void DropDatabase(std::string_view name) = 0;

  virtual std::vector<std::string> ListTables(std::string_view database) = 0;
  virtual std::optional<Table> FindTable(std::string_view database, std::string_view name) = 0;
  virtual void CreateTable(const Table& table) = 0;
  // `changed` may have another name or database.
  virtual void AlterTable(std::string_view database, std::string_view name,
                          const Table& changed) = 0;
  virtual void DropTable(std::string_view database, std::string_view name) = 0;

  // Sorted by their values as text.
  virtual std::vector<Partition> ListPartitions(const Table& table) = 0;
  virtual std::optional<Partition> FindPartition(const Table& table,
                                                 std::span<const std::string> values) = 0;
  // The values alone, in any order.
  virtual std::vector<std::vector<std::string>> ListPartitionValues(const Table& table);
  // Calls `visit` with each of these that exists, in this order. It must not use the catalog.
  virtual void VisitPartitions(const Table& table, std::span<const std::vector<std::string>> values,
                               const std::function<void(const Partition&)>& visit);
  // While this is the same, so is ListPartitionValues. Nullopt if the catalog cannot tell.
  virtual std::optional<int64_t> PartitionsVersion(const Table& table);
  // Those of these that exist, in this order.
  std::vector<Partition> FindPartitions(const Table& table,
                                        std::span<const PartitionValues> values);
  // Adds the partitions, replacing those that have the same values.
  virtual void PutPartitions(const Table& table, std::span<const Partition> partitions) = 0;
  virtual void DropPartitions(const Table& table, std::span<const Partition> partitions) = 0;
  // A Hive metastore can, in one call, give `to` the `count` partitions of `from` that have these
  // leading values, and rename their default folder. Returns false, having done nothing, otherwise.
  virtual bool ExchangePartitions(const Table& from, const Table& to,
                                  std::span<const std::string> leading, size_t count);

  // Sorted by name.
  virtual std::vector<PermanentFunction> ListFunctions(std::string_view database);
  virtual std::optional<PermanentFunction> FindFunction(std::string_view database,
                                                        std::string_view name);
  // Throws if the name is taken. Dropping a database drops its functions.
  virtual void CreateFunction(const PermanentFunction& function);
  // Returns whether there was one.
  virtual bool DropFunction(std::string_view database, std::string_view name);

  // The materialized views that read a table, and the tables whose foreign keys refer to it.
  virtual std::vector<Table> ListDependents(const Table& table) = 0;
  // Everything whose location is `path`, is inside it or contains it.
  virtual std::vector<LocationUse> ListUses(std::string_view path) = 0;
  // Those among the tables' own locations. Within one change, it looks at the disk only once.
  virtual std::vector<Link> ListLinks() = 0;

  // Its calls can be part of Atomically.
  virtual TransactionManager& transactions() = 0;
};

}  // namespace skep
