#include "formats/parquet/offset_index.h"

#include <parquet/page_index.h>

#include "formats/parquet/library.h"

namespace skep::parquet_format {

std::vector<PageLocation> ReadOffsetIndex(const ColumnChunk& chunk) {
  if (!chunk.offset_index) return {};
  const std::string bytes = ReadRange(*chunk.file, *chunk.offset_index);
  const auto index = ReadWithLibrary("an offset index", [&] {
    return parquet::OffsetIndex::Make(bytes.data(), static_cast<uint32_t>(bytes.size()),
                                      PropertiesForParsing(bytes.size()));
  });
  std::vector<PageLocation> pages;
  pages.reserve(index->page_locations().size());
  for (const parquet::PageLocation& page : index->page_locations()) {
    const bool in_order =
        pages.empty()
            ? page.offset >= chunk.pages.offset && page.first_row_index == 0
            : page.offset > pages.back().offset && page.first_row_index >= pages.back().first_row;
    if (!in_order || page.offset >= chunk.file->size() || page.first_row_index > chunk.rows) {
      ThrowCorrupt("an offset index does not describe its column's pages");
    }
    pages.push_back({page.offset, page.first_row_index});
  }
  return pages;
}

}  // namespace skep::parquet_format
