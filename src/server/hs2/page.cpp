#include "server/hs2/page.h"

#include <algorithm>
#include <boost/endian/conversion.hpp>
#include <ranges>

#include "server/hs2/column_types.h"
#include "types/number_text.h"
#include "types/unicode.h"
#include "types/utf8.h"
#include "vector/packing_writer.h"

namespace skep::server {
namespace {

template <typename Number>
void Store(Number number, char* at) {
  boost::endian::endian_store<Number, sizeof(Number), boost::endian::order::big>(
      reinterpret_cast<unsigned char*>(at), number);
}

// A NULL still has an item, which is zero or empty.
template <typename Number>
void EncodeNumbers(const ColumnCells& values, Page::Column& column, const auto& number_of) {
  column.items.resize(values.size() * sizeof(Number));
  for (size_t row = 0; row < values.size(); ++row) {
    column.starts[row + 1] = (row + 1) * sizeof(Number);
    if (column.nulls[row] != 0) continue;
    Store(static_cast<Number>(number_of(row)), &column.items[row * sizeof(Number)]);
  }
}

void EncodeTexts(Page::Column& column, const auto& append_text) {
  constexpr size_t kLikelyItemBytes = 16;
  constexpr std::string_view kNoLength("\0\0\0\0", sizeof(int32_t));
  std::string& items = column.items;
  items.reserve(column.nulls.size() * kLikelyItemBytes);
  for (size_t row = 0; row < column.nulls.size(); ++row) {
    const size_t start = items.append(kNoLength).size();
    if (column.nulls[row] == 0) {
      append_text(row, items);
      if (!std::in_range<int32_t>(items.size() - start)) {
        throw Error(ErrorCode::kLimitExceeded, "A value exceeds Thrift's limit of 2 GiB");
      }
      Store(static_cast<int32_t>(items.size() - start), &items[start - sizeof(int32_t)]);
    }
    column.starts[row + 1] = items.size();
  }
}

// Clients decode text, and some fail on bytes that Hive would have replaced.
void ReplaceInvalidUtf8(Page::Column& column) {
  if (IsAscii(column.items)) return;
  std::string replaced;
  const auto text_of = [&](size_t row) {
    return column.Items(row, row + 1).substr(sizeof(int32_t));
  };
  const auto is_valid = [&](size_t row) {
    return WellFormed(text_of(row), replaced).data() == text_of(row).data();
  };
  if (std::ranges::all_of(std::views::iota(size_t{0}, column.nulls.size()), is_valid)) return;
  Page::Column checked{.starts = column.starts, .nulls = column.nulls};
  EncodeTexts(checked,
              [&](size_t row, std::string& out) { out += WellFormed(text_of(row), replaced); });
  column = std::move(checked);
}

// Hive's ColumnBuffer widens a FLOAT through its text, so that 1.1 stays 1.1.
double Widened(double value) {
  std::string text;
  AppendFloat(static_cast<float>(value), text);
  return *ParseDouble(text);
}

void EncodeItems(const ColumnCells& values, Page::Column& column) {
  const Type& type = values.type();
  const auto integer = [&](size_t row) { return values.Integer(row); };
  switch (ClientTypeOf(type).wire) {
    case Wire::kBool:
    case Wire::kByte:
      return EncodeNumbers<int8_t>(values, column, integer);
    case Wire::kI16:
      return EncodeNumbers<int16_t>(values, column, integer);
    case Wire::kI32:
      return EncodeNumbers<int32_t>(values, column, integer);
    case Wire::kI64:
      return EncodeNumbers<int64_t>(values, column, integer);
    case Wire::kDouble:
      return EncodeNumbers<double>(values, column, [&](size_t row) {
        return type.Is(TypeKind::kFloat) ? Widened(values.Real(row)) : values.Real(row);
      });
    case Wire::kString:
    case Wire::kBinary:
      EncodeTexts(column, [&](size_t row, std::string& out) { values.AppendCell(row, out); });
      if (type.IsText() || type.IsNested()) ReplaceInvalidUtf8(column);
  }
}

}  // namespace

Page Page::Encode(std::span<const ColumnCells> columns) {
  Page page;
  for (const ColumnCells& values : columns) {
    Column& column = page.columns.emplace_back();
    column.starts.resize(values.size() + 1);
    column.nulls.resize(values.size());
    if (values.MayHaveNull()) {
      for (size_t row = 0; row < values.size(); ++row)
        column.nulls[row] = values.IsNull(row) ? 1 : 0;
    }
    EncodeItems(values, column);
  }
  return page;
}

Page Page::OfTexts(const std::vector<Value>& texts) {
  const Type type = TypeKind::kString;
  const TimeZone zone;
  Page page;
  WithChunkOf({&texts, 1}, {&type, 1}, [&](const duckdb::DataChunk& chunk) {
    const ColumnCells cells(chunk, 0, type, zone);
    page = Encode({&cells, 1});
  });
  return page;
}

size_t Page::bytes() const {
  size_t bytes = 0;
  for (const Column& column : columns) {
    bytes += sizeof column + column.items.size() + column.nulls.size() * (1 + sizeof(size_t));
  }
  return bytes;
}

}  // namespace skep::server
