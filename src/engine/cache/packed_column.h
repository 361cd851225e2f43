#pragma once

#include <duckdb/storage/buffer_manager.hpp>
#include <memory>
#include <vector>

#include "formats/file_format.h"
#include "vector/physical.h"

namespace skep {

// The decoded values of one primitive column in one section, with quick access to any row. Numbers
// are held as their distance from the least, in as few bytes as that takes, and strings as numbers
// of entries. All lies in one block of the buffer manager, which drops it if a query needs the
// room.
struct PackedColumn {
  // Of kBatchRows rows.
  struct Zone {
    Int128 min = 0;
    Int128 max = 0;
    bool has_null = false;
    bool has_value = false;
  };

  Type type;
  size_t rows = 0;
  std::vector<Zone> zones;
  Int128 base = 0;
  size_t width = 0;
  // The first entry stands for NULL. There are none unless the values are strings.
  size_t entries = 0;
  // Offsets in the block, which starts with the numbers.
  size_t null_bits = 0;
  size_t entry_starts = 0;
  size_t entry_bytes = 0;
  size_t bytes = 0;
  duckdb::shared_ptr<duckdb::BlockHandle> block;

  // Up to this many entries, rows are handed over as a dictionary.
  size_t MostDictionaryEntries() const { return std::min<size_t>(rows / 4, UINT16_MAX); }
};

// One thread's hold on a PackedColumn, which keeps its block in memory.
class PinnedColumn {
 public:
  // Null if the block has been dropped.
  static std::unique_ptr<PinnedColumn> Of(std::shared_ptr<const PackedColumn> column,
                                          duckdb::BufferManager& buffers);
  PinnedColumn(std::shared_ptr<const PackedColumn> column, duckdb::BufferHandle pin);

  bool MayMatch(size_t zone, const Predicate& predicate) const;
  // As BatchReader::Read, for a batch that starts at this row of the section.
  void Read(size_t first, Selection rows, Vector& out);

 private:
  template <typename T>
  void Unpack(size_t first, Selection rows, T* out) const;
  void MarkNulls(size_t first, Selection rows, Vector& out) const;
  void ReadStrings(size_t first, Selection rows, Vector& out);
  // With no `numbers`, the first entries.
  void WriteEntries(const uint32_t* numbers, size_t count, Vector& out) const;

  std::shared_ptr<const PackedColumn> column_;
  std::shared_ptr<duckdb::BufferHandle> pin_;
  const char* block_;
  duckdb::buffer_ptr<duckdb::DictionaryEntry> dictionary_;
};

// Calls `use` with a zero of the integer type that has this many bytes.
template <typename Use>
decltype(auto) WithSignedOfWidth(size_t width, const Use& use) {
  if (width == 1) return use(int8_t{});
  if (width == 2) return use(int16_t{});
  if (width == 4) return use(int32_t{});
  if (width == 8) return use(int64_t{});
  return use(Int128{});
}

template <typename Signed>
using UnsignedOf =
    typename std::conditional_t<sizeof(Signed) == sizeof(UInt128), std::type_identity<UInt128>,
                                std::make_unsigned<Signed>>::type;

}  // namespace skep
