#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "engine/scan/table_source.h"
#include "vector/physical.h"

namespace skep {

// The files of a table that a scan may read, given the conditions known while planning, and what
// they tell the optimizer. Its statistics hold for those files only, so the scan never reads
// others.
class ScanScope {
 public:
  // Its references are positions in TableSource::columns().
  using Condition = std::shared_ptr<const duckdb::Expression>;
  using PartitionTest = std::function<bool(const Row&)>;

  explicit ScanScope(const plan::Scan& scan);
  ScanScope(std::shared_ptr<TableSource> table, std::vector<Condition> conditions);

  const std::shared_ptr<TableSource>& table() const { return table_; }
  const std::vector<Condition>& conditions() const { return conditions_; }
  // Such a condition is applied in full here, and needs no filter above the scan.
  bool IsOnPartitions(const duckdb::Expression& condition) const;

  // Narrows the scope further by `predicates`, one per column or none, and by `wanted`, if set.
  std::vector<Split> Splits(duckdb::ClientContext& context, std::vector<Predicate> predicates,
                            const PartitionTest& wanted) const;

  // For the planning thread only.
  idx_t EstimateRows(duckdb::ClientContext& context);
  duckdb::unique_ptr<duckdb::BaseStatistics> Statistics(duckdb::ClientContext& context,
                                                        size_t column);

 private:
  struct Survey {
    std::vector<Split> splits;
    // Open files, by position in `splits`: all of them, or a sample.
    std::vector<std::pair<size_t, std::shared_ptr<const FileReader>>> files;
    idx_t rows = 0;
    std::map<size_t, ColumnStatistics> columns;
  };

  Survey& Surveyed(duckdb::ClientContext& context);
  ColumnStatistics FileStatistics(const Survey& survey, size_t column) const;

  std::shared_ptr<TableSource> table_;
  std::vector<Condition> conditions_;
  std::optional<Survey> survey_;
};

}  // namespace skep
