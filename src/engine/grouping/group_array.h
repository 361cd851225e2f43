#pragma once

#include <duckdb/common/row_operations/row_operations.hpp>
#include <duckdb/common/types/row/tuple_data_layout.hpp>
#include <duckdb/storage/arena_allocator.hpp>
#include <span>
#include <vector>

#include "vector/physical.h"

namespace skep {

// Running totals, found by the slot of their keys and not by a hash. It takes memory
// only for the pages of slots, and the groups, that it meets.
class GroupArray {
 public:
  static constexpr uint32_t kPageSlots = 256;

  static uint32_t PagesFor(uint32_t slots) { return (slots + kPageSlots - 1) / kPageSlots; }

  // `layout` must outlive it.
  GroupArray(duckdb::ClientContext& context, duckdb::TupleDataLayout& layout, uint32_t slots);
  GroupArray(const GroupArray&) = delete;
  GroupArray& operator=(const GroupArray&) = delete;
  ~GroupArray();

  // `arguments` has those of all totals, one after another.
  void Add(std::span<const uint32_t> slots, DataChunk& arguments);

  // The number of each slot's group, or 0. Null if the page has none.
  const uint32_t* Page(uint32_t page) const { return pages_[page]; }
  duckdb::data_ptr_t TotalsOf(uint32_t group) const {
    return blocks_[group / kBlockGroups] + (width_ * (group % kBlockGroups));
  }

 private:
  static constexpr uint32_t kBlockGroups = 1024;

  uint32_t* NewPage();
  // Points `addresses_` at the totals of the groups after `last`, up to a batch of them.
  idx_t AddressAfter(uint32_t last, uint32_t end);

  duckdb::TupleDataLayout& layout_;
  size_t width_;
  duckdb::ArenaAllocator memory_;
  duckdb::RowOperationsState operations_{memory_};
  std::vector<uint32_t*> pages_;
  std::vector<duckdb::data_ptr_t> blocks_;
  uint32_t groups_ = 0;
  Vector addresses_{duckdb::LogicalType::POINTER};
};

}  // namespace skep
