#include "engine/grouping/group_array.h"

#include <array>
#include <duckdb/storage/buffer_manager.hpp>

namespace skep {

using duckdb::data_ptr_t;
using duckdb::FlatVector;
using duckdb::RowOperations;

GroupArray::GroupArray(duckdb::ClientContext& context, duckdb::TupleDataLayout& layout,
                       uint32_t slots)
    : layout_(layout),
      width_(layout.GetRowWidth()),
      memory_(duckdb::BufferAllocator::Get(context)),
      pages_(PagesFor(slots)) {}

GroupArray::~GroupArray() {
  if (!layout_.HasDestructor()) return;
  for (uint32_t last = 0; last < groups_;) {
    last += AddressAfter(last, groups_);
    RowOperations::DestroyStates(operations_, layout_, addresses_);
  }
}

uint32_t* GroupArray::NewPage() {
  constexpr size_t kBytes = kPageSlots * sizeof(uint32_t);
  return static_cast<uint32_t*>(std::memset(memory_.AllocateAligned(kBytes), 0, kBytes));
}

idx_t GroupArray::AddressAfter(uint32_t last, uint32_t end) {
  const idx_t count = std::min<idx_t>(end - last, kBatchRows);
  auto* const addresses = FlatVector::GetDataMutable<data_ptr_t>(addresses_);
  for (uint32_t i = 0; i < count; ++i) addresses[i] = TotalsOf(last + i + 1);
  FlatVector::SetSize(addresses_, count);
  return count;
}

void GroupArray::Add(std::span<const uint32_t> slots, DataChunk& arguments) {
  std::array<uint32_t, kBatchRows> groups;
  uint32_t newest = groups_;
  for (size_t row = 0; row < slots.size(); ++row) {
    uint32_t*& page = pages_[slots[row] / kPageSlots];
    if (page == nullptr) [[unlikely]] {
      page = NewPage();
    }
    // No branch could tell the new groups from the old quickly.
    uint32_t& group = page[slots[row] % kPageSlots];
    const uint32_t is_new = group == 0 ? 1 : 0;
    newest += is_new;
    groups[row] = group |= newest & -is_new;
  }
  while (blocks_.size() <= newest / kBlockGroups) {
    blocks_.push_back(memory_.AllocateAligned(width_ * kBlockGroups));
  }
  RowOperations::InitializeStates(layout_, addresses_, duckdb::SelectionVector(),
                                  AddressAfter(groups_, newest));
  groups_ = newest;

  auto* const addresses = FlatVector::GetDataMutable<data_ptr_t>(addresses_);
  FlatVector::SetSize(addresses_, slots.size());
  idx_t offset = layout_.GetAggrOffset();
  for (size_t row = 0; row < slots.size(); ++row) addresses[row] = TotalsOf(groups[row]) + offset;
  offset = 0;
  idx_t argument = 0;
  for (duckdb::AggregateObject& total : layout_.GetAggregates()) {
    if (offset > 0) duckdb::VectorOperations::AddInPlace(addresses_, static_cast<int64_t>(offset));
    RowOperations::UpdateStates(operations_, total, addresses_, arguments, argument);
    argument += total.child_count;
    offset = total.payload_size;
  }
}

}  // namespace skep
