#include "formats/parquet/offset_index.h"

#include "formats/parquet/compact_reader.h"

namespace skep::parquet_format {

std::vector<PageLocation> ReadOffsetIndex(const ColumnChunk& chunk) {
  if (!chunk.offset_index) return {};
  const std::string bytes = ReadRange(*chunk.file, *chunk.offset_index);
  CompactReader reader(bytes, "an offset index");
  std::vector<PageLocation> pages;
  const auto read_page = [&] {
    PageLocation page{-1, -1};
    reader.Struct([&](uint64_t id, WireType type) {
      return (id == 1 && reader.Long(type, page.offset)) ||
             (id == 3 && reader.Long(type, page.first_row));
    });
    const bool in_order = pages.empty() ? page.offset >= chunk.pages.offset && page.first_row == 0
                                        : page.offset > pages.back().offset &&
                                              page.first_row >= pages.back().first_row;
    if (!in_order || page.offset >= chunk.file->size() || page.first_row > chunk.rows) {
      ThrowCorrupt("an offset index does not describe its column's pages");
    }
    pages.push_back(page);
  };
  reader.Struct(
      [&](uint64_t id, WireType type) { return id == 1 && reader.Structs(type, read_page); });
  if (reader.ran_out()) reader.Fail();
  return pages;
}

}  // namespace skep::parquet_format
