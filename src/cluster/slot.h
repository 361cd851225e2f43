#pragma once

#include <functional>
#include <optional>
#include <set>

#include "cluster/plan_walk.h"

namespace skep::cluster {

// What a stage's plan scans in place of a table, until whoever runs it has the rows.
class Slot final : public Snapshot {
 public:
  explicit Slot(size_t number, Schema schema = {}) : number_(number), schema_(std::move(schema)) {}

  size_t number() const { return number_; }
  const Schema& schema() const override { return schema_; }
  const std::vector<size_t>& partition_columns() const override { return no_columns_; }
  std::vector<Split> Splits(const ScanFilter& filter) const override;

 private:
  size_t number_;
  Schema schema_;
  std::vector<size_t> no_columns_;
};

// Nothing unless the node scans one.
std::optional<size_t> SlotOf(const plan::Node& node);
std::set<size_t> SlotsIn(const plan::Node& plan);

NodePtr EditScans(const NodePtr& plan, const std::function<void(size_t slot, plan::Scan&)>& edit);
// Calls `rows` once for each slot.
NodePtr FillSlots(const NodePtr& plan,
                  const std::function<std::shared_ptr<const Snapshot>(size_t slot)>& rows);

}  // namespace skep::cluster
