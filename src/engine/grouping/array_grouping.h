#pragma once

#include <duckdb/execution/physical_operator.hpp>

#include "engine/grouping/key_slots.h"

namespace skep {

// A GROUP BY in which the threads fill a GroupArray each, and then share out the pages and merge
// them. It cannot spill.
class ArrayGrouping final : public duckdb::PhysicalOperator {
 public:
  using Expressions = duckdb::vector<duckdb::unique_ptr<duckdb::Expression>>;

  // For a grouping that IsPlain.
  ArrayGrouping(duckdb::PhysicalPlan& plan, duckdb::vector<duckdb::LogicalType> types,
                KeySlots slots, Expressions keys, Expressions totals, idx_t expected_rows);

  std::string GetName() const override { return "ARRAY_GROUP_BY"; }
  duckdb::InsertionOrderPreservingMap<std::string> ParamsToString() const override;

  bool IsSink() const override { return true; }
  bool ParallelSink() const override { return true; }
  duckdb::PipelineExternalInputSupport GetExternalInputSupport() const override {
    return duckdb::PipelineExternalInputSupport::SUPPORTED;
  }
  duckdb::unique_ptr<duckdb::GlobalSinkState> GetGlobalSinkState(
      duckdb::ClientContext& context) const override;
  duckdb::unique_ptr<duckdb::LocalSinkState> GetLocalSinkState(
      duckdb::ExecutionContext& context) const override;
  duckdb::SinkResultType Sink(duckdb::ExecutionContext& context, DataChunk& rows,
                              duckdb::OperatorSinkInput& input) const override;

  bool IsSource() const override { return true; }
  bool ParallelSource() const override { return true; }
  duckdb::OrderPreservationType SourceOrder() const override {
    return duckdb::OrderPreservationType::NO_ORDER;
  }
  duckdb::unique_ptr<duckdb::GlobalSourceState> GetGlobalSourceState(
      duckdb::ClientContext& context) const override;
  duckdb::unique_ptr<duckdb::LocalSourceState> GetLocalSourceState(
      duckdb::ExecutionContext& context, duckdb::GlobalSourceState& shared) const override;
  duckdb::ProgressData GetProgress(duckdb::ClientContext& context,
                                   duckdb::GlobalSourceState& shared) const override;

 protected:
  duckdb::SourceResultType GetDataInternal(duckdb::ExecutionContext& context, DataChunk& rows,
                                           duckdb::OperatorSourceInput& input) const override;

 private:
  KeySlots slots_;
  Expressions keys_;
  Expressions totals_;
};

}  // namespace skep
