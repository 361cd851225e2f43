#include "formats/parquet/row_pruning.h"

#include <arrow/io/memory.h>
#include <parquet/bloom_filter.h>
#include <parquet/page_index.h>

#include <algorithm>

#include "formats/parquet/library.h"
#include "formats/parquet/offset_index.h"
#include "formats/parquet/statistics.h"
#include "types/calendar.h"
#include "types/decimal.h"

namespace skep::parquet_format {
namespace {

// More values than this would hardly all be ruled out.
constexpr size_t kMaxBloomProbes = 256;
// parquet-mr's default limit, and room for the header.
constexpr int64_t kLikelyBloomBytes = (1 << 20) + 256;

// The PLAIN bytes, without a length, that a value is stored as. Nullopt if there is more than one
// way.
std::optional<std::string> StoredBytes(const LeafType& leaf, const Value& value) {
  const Type& type = leaf.type;
  if (type.Is(TypeKind::kString) || type.Is(TypeKind::kBinary)) return value.bytes();
  Int128 number = 0;
  if (type.IsInteger() || type.Is(TypeKind::kDate)) {
    number = value.integer();
    if (leaf.hybrid_dates && number < kFirstGregorianDay) return std::nullopt;
  } else if (type.Is(TypeKind::kDecimal) && leaf.storage != Storage::kBytes) {
    number = value.wide();
  } else {
    return std::nullopt;
  }
  if (leaf.stored_width > sizeof(number)) return std::nullopt;
  std::string bytes(reinterpret_cast<const char*>(&number), leaf.stored_width);
  if (leaf.storage == Storage::kFixedBytes) std::ranges::reverse(bytes);
  return bytes;
}

bool BloomFilterRulesOut(const ColumnChunk& chunk, const LeafType& leaf,
                         const Predicate& predicate) {
  if (!chunk.bloom_filter) return false;
  const std::optional<std::vector<Value>> points = predicate.Points();
  if (!points || points->size() > kMaxBloomProbes) return false;
  std::vector<std::string> probes;
  for (const Value& point : *points) {
    std::optional<std::string> bytes = StoredBytes(leaf, point);
    if (!bytes) return false;
    probes.push_back(std::move(*bytes));
  }
  ByteRange range = *chunk.bloom_filter;
  const bool has_size = range.size != 0;
  if (!has_size && range.offset >= 0) {
    range.size = std::min(kLikelyBloomBytes, chunk.file->size() - range.offset);
  }
  arrow::io::BufferReader stream(arrow::Buffer::FromString(ReadRange(*chunk.file, range)));
  try {
    const auto filter = parquet::BlockSplitBloomFilter::Deserialize(
        PropertiesForParsing(range.size), &stream,
        has_size ? std::optional(range.size) : std::nullopt);
    return std::ranges::none_of(
        probes, [&](std::string_view probe) { return filter.FindHash(filter.Hash(probe)); });
  } catch (const parquet::ParquetException&) {
    return false;  // a larger filter or an unknown kind only means that nothing is skipped
  }
}

std::vector<RowRange> MatchingPages(const ColumnChunk& chunk, const LeafType& leaf,
                                    const Predicate& predicate, RowRange within) {
  const std::vector<PageLocation> pages = ReadOffsetIndex(chunk);
  const std::string bytes = ReadRange(*chunk.file, *chunk.column_index);
  const auto index = ReadWithLibrary("a column index", [&] {
    return parquet::ColumnIndex::Make(*chunk.descriptor, bytes.data(),
                                      static_cast<uint32_t>(bytes.size()),
                                      PropertiesForParsing(bytes.size()));
  });
  if (pages.empty() || index->null_pages().size() != pages.size()) {
    ThrowCorrupt("a column index does not describe its column's pages");
  }
  std::vector<RowRange> matching;
  for (size_t i = 0; i < pages.size(); ++i) {
    const RowRange rows{pages[i].first_row,
                        i + 1 < pages.size() ? pages[i + 1].first_row : chunk.rows};
    if (rows.end <= within.begin || rows.begin >= within.end) continue;
    ColumnStatistics statistics;
    // Some writers mark pages without statistics as all NULL, so the count must agree.
    const int64_t nulls = index->has_null_counts() ? index->null_counts()[i] : -1;
    if (index->null_pages()[i]) {
      statistics.may_have_value = nulls != rows.end - rows.begin;
    } else {
      statistics.may_have_null = nulls != 0;
      SetBounds(leaf, index->encoded_min_values()[i], index->encoded_max_values()[i], statistics);
    }
    if (!predicate.MayMatch(statistics)) continue;
    if (!matching.empty() && matching.back().end == rows.begin) {
      matching.back().end = rows.end;
    } else {
      matching.push_back(rows);
    }
  }
  return matching;
}

std::vector<RowRange> Intersect(const std::vector<RowRange>& left,
                                const std::vector<RowRange>& right) {
  std::vector<RowRange> both;
  for (size_t i = 0, j = 0; i < left.size() && j < right.size();) {
    const RowRange overlap{std::max(left[i].begin, right[j].begin),
                           std::min(left[i].end, right[j].end)};
    if (overlap.begin < overlap.end) both.push_back(overlap);
    ++(left[i].end < right[j].end ? i : j);
  }
  return both;
}

}  // namespace

void PruneRows(const Footer& footer, size_t row_group, const SchemaNode& node,
               const Predicate& predicate, std::vector<RowRange>& rows) {
  if (rows.empty() || predicate.AllowsAll()) return;
  const ColumnChunk chunk = footer.Chunk(row_group, node.column);
  if (chunk.column_index && chunk.offset_index && HasOrderedBounds(footer, node)) {
    const RowRange within{rows.front().begin, rows.back().end};
    rows = Intersect(rows, MatchingPages(chunk, node.leaf, predicate, within));
  }
  if (!rows.empty() && BloomFilterRulesOut(chunk, node.leaf, predicate)) rows.clear();
}

}  // namespace skep::parquet_format
