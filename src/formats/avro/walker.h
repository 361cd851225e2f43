#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "formats/avro/binary.h"
#include "formats/avro/schema.h"

// Finds where values lie, without decoding them. Everything throws kCorruptFile for bytes that do
// not follow the schema.
namespace skep::avro_format {

// The bytes of one value, with kBufferPadding after them. One with no data() is NULL.
using Cell = std::string_view;

// Values that take no bytes, such as nulls in an array, could claim to be any number.
inline constexpr uint64_t kMaxEmptyValues = uint64_t{1} << 24;

// For one batch of rows.
class Walker {
 public:
  Cell Take(const Node& node, Input& input);

  // Takes `count` records, and stores the cell of their field f in `cells[f][0]`, `cells[f][1]` and
  // so on, unless `cells[f]` is null.
  void TakeRecords(const Node& record, size_t count, std::span<Cell* const> cells, Input& input);

 private:
  void Skip(const Node& node, Input& input);
  // By value, so that the caller's copy can stay in registers.
  Input SkipNested(const Node& node, Input input);

  uint64_t empty_values_left_ = kMaxEmptyValues;
};

}  // namespace skep::avro_format
