#include "catalog/session_catalog.h"

#include <algorithm>
#include <atomic>

#include "catalog/commit_marks.h"
#include "catalog/embedded_catalog.h"
#include "common/error.h"

namespace skep {
namespace {

class SessionCatalog final : public Catalog, public CommitMarks {
 public:
  explicit SessionCatalog(std::unique_ptr<Catalog> shared) : shared_(std::move(shared)) {}

  void Atomically(const std::function<void()>& work) override {
    // Also before the first temporary table, which `work` may create: the locks have one order.
    temporary_->Atomically([&] { shared_->Atomically(work); });
  }

  bool IsRemote() const override { return shared_->IsRemote(); }
  std::optional<std::string> FolderForDatabases() override { return shared_->FolderForDatabases(); }
  std::optional<std::string> FolderForTable(const Table& table) override {
    return shared_->FolderForTable(table);
  }

  TransactionManager& transactions() override { return shared_->transactions(); }

  std::string Warehouse() override { return marks().Warehouse(); }
  void PutMark(std::string_view folder, std::string_view mark,
               std::span<const std::string> kept) override {
    marks().PutMark(folder, mark, kept);
  }
  void PutWitness(const std::string& path, int64_t size) override {
    marks().PutWitness(path, size);
  }
  void ForgetMark(std::string_view folder, std::string_view mark) override {
    marks().ForgetMark(folder, mark);
  }
  bool HasMark(std::string_view mark) override { return marks().HasMark(mark); }
  bool HasCallsLeft(std::string_view mark) override { return marks().HasCallsLeft(mark); }
  std::shared_ptr<void> Claim(std::string_view mark) override { return marks().Claim(mark); }
  bool IsClaimed(std::string_view mark) override { return marks().IsClaimed(mark); }
  void FinishAbandoned() override { marks().FinishAbandoned(); }
  void Exclusively(const std::function<void()>& work) override {
    temporary_->Atomically([&] { marks().Exclusively(work); });
  }

  std::vector<std::string> ListDatabases() override { return shared_->ListDatabases(); }
  std::optional<Database> FindDatabase(std::string_view name) override {
    return shared_->FindDatabase(name);
  }
  void CreateDatabase(const Database& database) override { shared_->CreateDatabase(database); }
  void AlterDatabase(const Database& database) override { shared_->AlterDatabase(database); }
  void DropDatabase(std::string_view name) override {
    if (has_temporary_ && temporary_->FindDatabase(name)) temporary_->DropDatabase(name);
    shared_->DropDatabase(name);
  }

  std::vector<std::string> ListTables(std::string_view database) override {
    std::vector<std::string> shared = shared_->ListTables(database);
    if (!has_temporary_) return shared;
    std::vector<std::string> names;
    std::ranges::set_union(shared, temporary_->ListTables(database), std::back_inserter(names));
    return names;
  }

  std::optional<Table> FindTable(std::string_view database, std::string_view name) override {
    return LayerOf(database, name).FindTable(database, name);
  }

  void CreateTable(const Table& table) override { LayerToHold(table).CreateTable(table); }
  void AlterTable(std::string_view database, std::string_view name, const Table& changed) override {
    LayerToHold(changed).AlterTable(database, name, changed);
  }
  void DropTable(std::string_view database, std::string_view name) override {
    LayerOf(database, name).DropTable(database, name);
  }

  std::vector<Partition> ListPartitions(const Table& table) override {
    return LayerOf(table).ListPartitions(table);
  }
  std::optional<Partition> FindPartition(const Table& table,
                                         std::span<const std::string> values) override {
    return LayerOf(table).FindPartition(table, values);
  }
  void PutPartitions(const Table& table, std::span<const Partition> partitions) override {
    LayerOf(table).PutPartitions(table, partitions);
  }
  void DropPartitions(const Table& table, std::span<const Partition> partitions) override {
    LayerOf(table).DropPartitions(table, partitions);
  }
  bool ExchangePartitions(const Table& from, const Table& to, std::span<const std::string> leading,
                          size_t count) override {
    return LayerOf(from).ExchangePartitions(from, to, leading, count);
  }

  std::vector<std::vector<std::string>> ListPartitionValues(const Table& table) override {
    return LayerOf(table).ListPartitionValues(table);
  }
  void VisitPartitions(const Table& table, std::span<const std::vector<std::string>> values,
                       const std::function<void(const Partition&)>& visit) override {
    LayerOf(table).VisitPartitions(table, values, visit);
  }
  std::optional<int64_t> PartitionsVersion(const Table& table) override {
    return LayerOf(table).PartitionsVersion(table);
  }

  std::vector<PermanentFunction> ListFunctions(std::string_view database) override {
    return shared_->ListFunctions(database);
  }
  std::optional<PermanentFunction> FindFunction(std::string_view database,
                                                std::string_view name) override {
    return shared_->FindFunction(database, name);
  }
  void CreateFunction(const PermanentFunction& function) override {
    shared_->CreateFunction(function);
  }
  bool DropFunction(std::string_view database, std::string_view name) override {
    return shared_->DropFunction(database, name);
  }

  std::vector<Table> ListDependents(const Table& table) override {
    return LayerOf(table).ListDependents(table);
  }

  std::vector<LocationUse> ListUses(std::string_view path) override {
    std::vector<LocationUse> uses = shared_->ListUses(path);
    if (has_temporary_) {
      std::ranges::copy_if(temporary_->ListUses(path), std::back_inserter(uses),
                           [](const LocationUse& use) { return !use.table.empty(); });
    }
    return uses;
  }

  std::vector<Link> ListLinks() override {
    std::vector<Link> links = shared_->ListLinks();
    if (has_temporary_) std::ranges::move(temporary_->ListLinks(), std::back_inserter(links));
    return links;
  }

 private:
  CommitMarks& marks() { return CommitMarks::Of(*shared_); }

  Catalog& LayerOf(const Table& table) { return table.temporary ? *temporary_ : *shared_; }

  Catalog& LayerOf(std::string_view database, std::string_view name) {
    return has_temporary_ && temporary_->FindTable(database, name) ? *temporary_ : *shared_;
  }

  Catalog& LayerToHold(const Table& table) {
    if (!table.temporary) return *shared_;
    const std::optional<Database> database = shared_->FindDatabase(table.database);
    if (!database) {
      throw Error(ErrorCode::kDatabaseNotFound, "Database {} does not exist", table.database);
    }
    if (!temporary_->FindDatabase(table.database)) temporary_->CreateDatabase(*database);
    has_temporary_ = true;
    return *temporary_;
  }

  std::unique_ptr<Catalog> shared_;
  std::unique_ptr<Catalog> temporary_ = MakeMemoryCatalog();
  // Most sessions never have a temporary table, and do not pay for asking that layer.
  std::atomic<bool> has_temporary_ = false;
};

}  // namespace

std::unique_ptr<Catalog> WithTemporaryTables(std::unique_ptr<Catalog> shared) {
  return std::make_unique<SessionCatalog>(std::move(shared));
}

}  // namespace skep
