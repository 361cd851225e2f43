#include "engine/grouping/array_grouping.h"

#include <array>
#include <atomic>
#include <deque>
#include <duckdb/execution/expression_executor.hpp>
#include <duckdb/planner/expression/bound_aggregate_expression.hpp>
#include <duckdb/storage/buffer_manager.hpp>
#include <mutex>

#include "engine/grouping/group_array.h"

namespace skep {
namespace {

using duckdb::data_ptr_t;
using duckdb::FlatVector;
using duckdb::make_uniq;
using duckdb::RowOperations;
using duckdb::unique_ptr;

constexpr uint32_t kPageSlots = GroupArray::kPageSlots;
constexpr uint32_t kPagesPerTurn = 64;

// A union or a spilled join has many more tasks than threads, so a task holds no array for long.
struct Arrays final : duckdb::GlobalSinkState {
  // The one that it had last, if that is idle, as its pages are likely to be met again.
  GroupArray& Borrow(duckdb::ClientContext& context, uint32_t slots, const GroupArray* last) {
    const std::scoped_lock lock(mutex);
    if (idle.empty()) return all.emplace_back(context, layout, slots);
    const auto found = std::find(idle.begin(), idle.end() - 1, last);
    GroupArray& array = **found;
    idle.erase(found);
    return array;
  }

  void Return(GroupArray& array) {
    const std::scoped_lock lock(mutex);
    idle.push_back(&array);
  }

  duckdb::TupleDataLayout layout;
  std::mutex mutex;
  // Totals may point into the memory of the thread that merged them.
  std::deque<duckdb::ArenaAllocator> merging_memory;
  std::deque<GroupArray> all;
  std::vector<GroupArray*> idle;
};

// Some expressions, and their values for the latest rows.
struct Computed {
  explicit Computed(duckdb::ClientContext& context) : executor(context) {}

  void Run(DataChunk& rows) {
    if (executor.expressions.empty()) return;
    if (values.ColumnCount() == 0) {
      duckdb::vector<duckdb::LogicalType> types;
      for (const auto* expression : executor.expressions) {
        types.push_back(expression->GetReturnType());
      }
      values.Initialize(executor.GetContext(), types);
    }
    values.Reset();
    executor.Execute(rows, values);
  }

  duckdb::ExpressionExecutor executor;
  DataChunk values;
};

struct Filling final : duckdb::LocalSinkState {
  explicit Filling(duckdb::ClientContext& context) : keys(context), arguments(context) {}

  Computed keys;
  Computed arguments;
  const GroupArray* last_array = nullptr;
};

struct PageTurns final : duckdb::GlobalSourceState {
  explicit PageTurns(uint32_t pages) : pages(pages) {}

  idx_t MaxThreads() override { return 1 + (pages / kPagesPerTurn); }

  const uint32_t pages;
  std::atomic<uint32_t> next = 0;
};

// Gathers the groups of some pages as one batch.
class Merging final : public duckdb::LocalSourceState {
 public:
  Merging(Arrays& arrays, duckdb::ArenaAllocator& memory) : arrays_(arrays), operations_(memory) {}

  void Next(PageTurns& turns, const KeySlots& keys, DataChunk& rows) {
    count_ = 0;
    while (count_ + kPageSlots <= kBatchRows) {
      if (page_ == end_) {
        page_ = std::min(turns.next.fetch_add(kPagesPerTurn), turns.pages);
        end_ = std::min(page_ + kPagesPerTurn, turns.pages);
        if (page_ == end_) break;
      }
      AddPage(page_++);
    }
    if (count_ == 0) return;
    keys.WriteKeys({slots_.data(), count_}, rows);
    rows.SetChildCardinality(count_);
    FlatVector::SetSize(totals_, count_);
    RowOperations::FinalizeStates(operations_, arrays_.layout, totals_, rows,
                                  rows.ColumnCount() - arrays_.layout.AggregateCount());
  }

 private:
  void AddPage(uint32_t page) {
    auto* const totals = FlatVector::GetDataMutable<data_ptr_t>(totals_) + count_;
    bool is_first = true;
    for (const GroupArray& array : arrays_.all) {
      const uint32_t* const groups = array.Page(page);
      if (groups == nullptr) continue;
      if (!std::exchange(is_first, false)) {
        Absorb(array, groups, totals);
        continue;
      }
      for (uint32_t i = 0; i < kPageSlots; ++i) {
        const auto address = std::bit_cast<uintptr_t>(array.TotalsOf(groups[i]));
        totals[i] = std::bit_cast<data_ptr_t>(address & -uintptr_t{groups[i] != 0});
      }
    }
    if (is_first) return;
    uint32_t* const slots = slots_.data() + count_;
    size_t kept = 0;
    for (uint32_t i = 0; i < kPageSlots; ++i) {
      slots[kept] = (page * kPageSlots) + i;
      const data_ptr_t address = totals[kept] = totals[i];
      kept += address != nullptr ? 1 : 0;
    }
    count_ += kept;
  }

  // `totals` has those of each slot so far, or null.
  void Absorb(const GroupArray& array, const uint32_t* groups, data_ptr_t* totals) {
    auto* const sources = FlatVector::GetDataMutable<data_ptr_t>(sources_);
    auto* const targets = FlatVector::GetDataMutable<data_ptr_t>(targets_);
    idx_t pairs = 0;
    for (uint32_t i = 0; i < kPageSlots; ++i) {
      if (groups[i] == 0) continue;
      if (totals[i] == nullptr) {
        totals[i] = array.TotalsOf(groups[i]);
      } else {
        sources[pairs] = array.TotalsOf(groups[i]);
        targets[pairs++] = totals[i];
      }
    }
    FlatVector::SetSize(sources_, pairs);
    FlatVector::SetSize(targets_, pairs);
    RowOperations::CombineStates(operations_, arrays_.layout, sources_, targets_);
  }

  Arrays& arrays_;
  duckdb::RowOperationsState operations_;
  uint32_t page_ = 0;
  uint32_t end_ = 0;
  size_t count_ = 0;
  std::array<uint32_t, kBatchRows> slots_{};
  Vector totals_{duckdb::LogicalType::POINTER};
  Vector sources_{duckdb::LogicalType::POINTER};
  Vector targets_{duckdb::LogicalType::POINTER};
};

}  // namespace

ArrayGrouping::ArrayGrouping(duckdb::PhysicalPlan& plan, duckdb::vector<duckdb::LogicalType> types,
                             KeySlots slots, Expressions keys, Expressions totals,
                             idx_t expected_rows)
    : PhysicalOperator(plan, duckdb::PhysicalOperatorType::EXTENSION, std::move(types),
                       expected_rows),
      slots_(std::move(slots)),
      keys_(std::move(keys)),
      totals_(std::move(totals)) {}

duckdb::InsertionOrderPreservingMap<std::string> ArrayGrouping::ParamsToString() const {
  duckdb::InsertionOrderPreservingMap<std::string> details;
  SetEstimatedCardinality(details, estimated_cardinality);
  return details;
}

unique_ptr<duckdb::GlobalSinkState> ArrayGrouping::GetGlobalSinkState(
    duckdb::ClientContext& /*context*/) const {
  duckdb::vector<duckdb::AggregateObject> totals;
  for (const auto& total : totals_) {
    totals.emplace_back(total->Cast<duckdb::BoundAggregateExpression>());
  }
  auto arrays = make_uniq<Arrays>();
  arrays->layout.Initialize(std::move(totals));
  return arrays;
}

unique_ptr<duckdb::LocalSinkState> ArrayGrouping::GetLocalSinkState(
    duckdb::ExecutionContext& context) const {
  auto filling = make_uniq<Filling>(context.client);
  for (const auto& key : keys_) filling->keys.executor.AddExpression(*key);
  for (const auto& total : totals_) {
    for (const auto& argument : total->Cast<duckdb::BoundAggregateExpression>().GetChildren()) {
      filling->arguments.executor.AddExpression(*argument);
    }
  }
  return filling;
}

duckdb::SinkResultType ArrayGrouping::Sink(duckdb::ExecutionContext& context, DataChunk& rows,
                                           duckdb::OperatorSinkInput& input) const {
  auto& filling = input.local_state.Cast<Filling>();
  filling.keys.Run(rows);
  filling.arguments.Run(rows);
  std::array<uint32_t, kBatchRows> slots;
  slots_.Find(filling.keys.values, slots.data());
  auto& arrays = input.global_state.Cast<Arrays>();
  GroupArray& array = arrays.Borrow(context.client, slots_.count(), filling.last_array);
  array.Add({slots.data(), rows.size()}, filling.arguments.values);
  arrays.Return(array);
  filling.last_array = &array;
  return duckdb::SinkResultType::NEED_MORE_INPUT;
}

unique_ptr<duckdb::GlobalSourceState> ArrayGrouping::GetGlobalSourceState(
    duckdb::ClientContext& /*context*/) const {
  return make_uniq<PageTurns>(GroupArray::PagesFor(slots_.count()));
}

unique_ptr<duckdb::LocalSourceState> ArrayGrouping::GetLocalSourceState(
    duckdb::ExecutionContext& context, duckdb::GlobalSourceState& /*shared*/) const {
  auto& arrays = sink_state->Cast<Arrays>();
  const std::scoped_lock lock(arrays.mutex);
  return make_uniq<Merging>(
      arrays, arrays.merging_memory.emplace_back(duckdb::BufferAllocator::Get(context.client)));
}

duckdb::ProgressData ArrayGrouping::GetProgress(duckdb::ClientContext& /*context*/,
                                                duckdb::GlobalSourceState& shared) const {
  const auto& turns = shared.Cast<PageTurns>();
  return {static_cast<double>(std::min(turns.next.load(), turns.pages)),
          static_cast<double>(turns.pages), false};
}

duckdb::SourceResultType ArrayGrouping::GetDataInternal(duckdb::ExecutionContext& /*context*/,
                                                        DataChunk& rows,
                                                        duckdb::OperatorSourceInput& input) const {
  input.local_state.Cast<Merging>().Next(input.global_state.Cast<PageTurns>(), slots_, rows);
  return rows.size() > 0 ? duckdb::SourceResultType::HAVE_MORE_OUTPUT
                         : duckdb::SourceResultType::FINISHED;
}

}  // namespace skep
