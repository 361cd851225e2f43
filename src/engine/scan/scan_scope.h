#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <vector>

#include "engine/scan/table_source.h"
#include "vector/physical.h"

namespace skep {

// The files that one scan reads.
struct ScanWork {
  // A sample takes only a leading share of this file.
  struct PartialFile {
    std::string path;
    double share = 1;
  };

  std::vector<Split> splits;
  std::optional<PartialFile> partial;
};

// The positions that a condition refers to.
std::set<size_t> ColumnsOf(const duckdb::Expression& condition);

// The files of a table that a scan may read, given the conditions known while planning, and what
// they tell the optimizer. Its statistics hold for those files only, so the scan never reads
// others. Safe on any thread.
class ScanScope {
 public:
  // Its references are positions in TableSource::columns().
  using Condition = std::shared_ptr<const duckdb::Expression>;
  // DuckDB makes a join of a list, which is quicker for a long one.
  static constexpr size_t kMostListedValues = 12;

  ScanScope(std::shared_ptr<TableSource> table, std::shared_ptr<const plan::Sample> sample,
            std::vector<Condition> conditions = {});

  const std::shared_ptr<TableSource>& table() const { return table_; }
  const std::shared_ptr<const plan::Sample>& sample() const { return sample_; }
  const std::vector<Condition>& conditions() const { return conditions_; }
  // A condition of either kind is applied in full by the scan, and needs no filter above it.
  bool IsOnPartitions(const duckdb::Expression& condition) const;
  bool TestsRowsBy(const duckdb::Expression& condition) const;

  const std::vector<Split>& Splits(duckdb::ClientContext& context);
  // Those that are left once the scan starts. `has_news` says that `filter` has more than the
  // conditions did, as joins add to it.
  ScanWork Work(duckdb::ClientContext& context, const ScanFilter& filter, bool has_news);
  // A scope of some of the files, for a plan that is already optimized.
  std::shared_ptr<ScanScope> Part(duckdb::ClientContext& context,
                                  const std::function<bool(const Split&)>& includes);

  // Whether a scan has moved on from it to a scope with more conditions.
  bool was_narrowed() const { return was_narrowed_; }
  void NoteNarrowed() { was_narrowed_ = true; }

  // Reads now what the two below would.
  void Survey(duckdb::ClientContext& context);
  // Before any row is tested.
  idx_t EstimateRows(duckdb::ClientContext& context);
  duckdb::unique_ptr<duckdb::BaseStatistics> Statistics(duckdb::ClientContext& context,
                                                        size_t column);

 private:
  using OpenFiles = std::vector<std::pair<const Split*, std::shared_ptr<const FileReader>>>;

  const plan::SizeSample* size_sample() const;
  // These are for the holder of the lock, and do their work once.
  const ScanWork& Listed(duckdb::ClientContext& context);
  // All of the files if they are few, or else some.
  const OpenFiles& Surveyed(duckdb::ClientContext& context);
  idx_t Rows(duckdb::ClientContext& context);
  const ColumnStatistics& Known(duckdb::ClientContext& context, size_t column);

  std::shared_ptr<TableSource> table_;
  std::shared_ptr<const plan::Sample> sample_;
  std::vector<Condition> conditions_;

  bool was_narrowed_ = false;

  std::mutex mutex_;
  std::optional<ScanWork> listed_;
  std::optional<OpenFiles> surveyed_;
  std::optional<idx_t> rows_;
  std::map<size_t, ColumnStatistics> known_;
};

}  // namespace skep
