#pragma once

#include <functional>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "tables/delta/new_files.h"

namespace skep {
struct RemovedRows;
}

namespace skep::delta {

// The identities of the rows of the file that a TargetSnapshot has given this number.
std::shared_ptr<const RowIds> RowIdsOfFile(int64_t number);
std::optional<int64_t> FileNumberOf(const RowIds& ids);

// The version that an UPDATE, DELETE or MERGE changes. It numbers the files that scans ask for,
// which gives rows their identities, and tells the revision what was read.
class TargetSnapshot final : public Snapshot {
 public:
  explicit TargetSnapshot(TableFiles table) : table_(std::move(table)) {}

  const Schema& schema() const override { return table_.schema.columns; }
  const std::vector<size_t>& partition_columns() const override {
    return table_.schema.partition_columns;
  }
  std::vector<Split> Splits(const ScanFilter& filter) const override;
  bool HasRowIds() const override { return true; }

  // These are for when the scans have ended.
  const Split& FileNumbered(int64_t number) const { return files_.at(number); }
  void AddTo(Reads& reads) const;

 private:
  TableFiles table_;
  mutable std::mutex mutex_;
  mutable std::vector<Split> files_;
  mutable std::unordered_map<std::string, size_t> numbers_;  // by path
  mutable std::vector<ScanFilter> scans_;
};

// Takes the rows out of their files: with deletion vectors if the table enables them, and otherwise
// by copying the other rows to `data`. If the table has a change feed, `changes` gets the old rows.
void RemoveRows(const RemovedRows& rows, const TargetSnapshot& target, Revision& revision,
                NewFiles& data, NewFiles* changes, const std::function<void()>& check);

// Removes the live files that have these paths, and returns their actions.
std::unordered_map<std::string, FileAction> RemoveFiles(
    const std::unordered_set<std::string>& paths, bool data_change, Revision& revision);

// Removes the files of the partitions that pass the test, and any that others add to them meanwhile
// come into conflict with it.
void RemovePartitions(std::function<bool(const Row&)> test, Revision& revision);

}  // namespace skep::delta
