#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "catalog/catalog.h"
#include "common/settings.h"
#include "tables/hive/file_router.h"
#include "tables/joinable_write.h"
#include "tables/shared_write.h"
#include "tables/staged_write.h"

namespace skep {

// Throws for a view, and for a table that is not a plain Hive table.
void RequireWritable(const Table& table);

// Throws if the folder of a table that is to be created has files.
void RequireEmptyLocation(const Table& table, Catalog& catalog);

// A change to a plain Hive table. Partitions are given by their values as text; a table with no
// partition columns has one partition, with no values.
class TableWrite final : public StagedWrite, public SharedWrite, public JoinableWrite {
 public:
  enum class Mode : uint8_t {
    kAppend,
    kOverwrite,   // replaces the partitions that the write touches
    kReplaceAll,  // empties the other partitions too
    kCreate,      // the table enters the catalog at the commit
  };

  struct Target {
    Partition partition;
    OutputFolder output;
    bool has_certain_buckets = false;
  };
  // For a transactional table, which takes the staged files of targets() in place of Commit.
  struct StageOnly {
    FileMaker make_file;
    FileNamer name_file;
  };

  // Refuses a table that cannot be written. The catalog and the settings must outlive the write.
  TableWrite(Table table, Mode mode, Catalog& catalog, const Settings& settings,
             std::optional<StageOnly> stage_only = std::nullopt);
  ~TableWrite() override;
  TableWrite(const TableWrite&) = delete;
  TableWrite& operator=(const TableWrite&) = delete;

  // Makes the partition part of the write even if it gets no rows. Returns how it will be stored.
  const Partition& Touch(const std::vector<std::string>& values);
  // Adds a copy of a finished file under its own name, or on remote storage a UniqueName. If the
  // caller removes the file after the commit, the copy can share its bytes.
  void AddFile(const std::vector<std::string>& values, std::string_view path, bool will_be_removed);
  // Adds a partition that has its own storage.
  void AddPartition(const Partition& partition);
  // Gives the leading partition columns these values, whatever the rows say.
  void FixPartitionValues(std::vector<std::string> values);

  // Runs at the commit, when no other write can intervene, and stops it by throwing.
  void CheckAtCommit(std::function<void()> check) { commit_check_ = std::move(check); }

  bool Replaces() const override { return mode_ == Mode::kOverwrite || mode_ == Mode::kReplaceAll; }
  // Its rows have the data columns and then the partition columns.
  std::unique_ptr<ChunkWriter> NewWriter() override;
  void Prepare(const std::function<void()>& check) override;
  void Commit() override;
  std::string Warning() const override;

  bool Absorb(StagedWrite& other) override;

  // In place of Commit, for tables that have different folders, in the order of those: one
  // transaction of the catalog decides them all, and whatever `also` does in it.
  static void CommitTogether(std::span<TableWrite* const> writes,
                             const std::function<void()>& also);

  std::optional<WriteOrder> Share() override;
  void Adopt(const TaskReport& report) override;

  const std::map<std::vector<std::string>, Target>& targets() const { return targets_; }
  // For Mode::kCreate, once the table is in the catalog.
  void KeepLocation() { remove_location_ = false; }
  Staging& staging() { return *staging_; }  // NOLINT(bugprone-unchecked-optional-access)

 private:
  class Commitment;

  Target& TargetFor(const std::vector<std::string>& values);
  Partition PartitionToWrite(const std::vector<std::string>& values);
  Target& AddTarget(Partition partition);
  void RequireFewTargets() const;
  Routing MakeRouting();

  Table table_;
  Mode mode_;
  Catalog& catalog_;
  const Settings& settings_;
  std::shared_ptr<const FormatOptions> table_options_;
  std::vector<std::string> fixed_values_;
  std::function<void()> commit_check_;
  bool stages_only_ = false;
  bool remove_location_ = false;
  std::string warning_;
  std::map<std::vector<std::string>, Target> targets_;
  std::optional<Staging> staging_;
  std::optional<FileRouter> router_;
};

}  // namespace skep
