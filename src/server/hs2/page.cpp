#include "server/hs2/page.h"

#include <simdjson.h>

#include <algorithm>
#include <boost/endian/conversion.hpp>

#include "server/hs2/column_types.h"
#include "types/number_text.h"
#include "types/utf8.h"
#include "types/value_text.h"

namespace skep::server {
namespace {

template <typename Number>
void Store(Number number, char* at) {
  boost::endian::endian_store<Number, sizeof(Number), boost::endian::order::big>(
      reinterpret_cast<unsigned char*>(at), number);
}

// A NULL still has an item, which is zero or empty.
template <typename Number>
void EncodeNumbers(std::span<const Value> values, Page::Column& column, const auto& number_of) {
  column.items.resize(values.size() * sizeof(Number));
  for (size_t row = 0; row < values.size(); ++row) {
    column.starts[row + 1] = (row + 1) * sizeof(Number);
    if (values[row].IsNull()) continue;
    Store(static_cast<Number>(number_of(values[row])), &column.items[row * sizeof(Number)]);
  }
}

// Clients decode text, and some fail on bytes that Hive would have replaced.
void ReplaceInvalidUtf8(size_t start, std::string& text) {
  const std::string_view tail = std::string_view(text).substr(start);
  if (IsAscii(tail) || simdjson::validate_utf8(tail)) return;
  const std::string invalid(tail);
  text.resize(start);
  for (size_t at = 0; at < invalid.size();) AppendCodePoint(NextCodePoint(invalid, at), text);
}

void EncodeTexts(std::span<const Value> values, const Type& type, const TimeZone& zone,
                 Page::Column& column) {
  constexpr size_t kLikelyItemBytes = 16;
  std::string& items = column.items;
  const bool holds_users_bytes = type.IsText() || type.IsNested();
  items.clear();
  items.reserve(values.size() * kLikelyItemBytes);
  for (size_t row = 0; row < values.size(); ++row) {
    items.append(sizeof(int32_t), '\0');
    const size_t start = items.size();
    if (!values[row].IsNull()) {
      AppendCell(values[row], type, zone, items);
      if (holds_users_bytes) ReplaceInvalidUtf8(start, items);
      if (!std::in_range<int32_t>(items.size() - start)) {
        throw Error(ErrorCode::kLimitExceeded, "A value exceeds Thrift's limit of 2 GiB");
      }
      Store(static_cast<int32_t>(items.size() - start), &items[start - sizeof(int32_t)]);
    }
    column.starts[row + 1] = items.size();
  }
}

// The usual case. Returns false unless all bytes are ASCII, those
// of the lengths too.
bool EncodeShortAscii(std::span<const Value> values, Page::Column& column) {
  constexpr size_t kLongest = 127;
  for (size_t row = 0; row < values.size(); ++row) {
    const size_t size = values[row].IsNull() ? 0 : values[row].bytes().size();
    if (size > kLongest) return false;
    column.starts[row + 1] = column.starts[row] + sizeof(int32_t) + size;
  }
  column.items.resize(column.starts.back());
  for (size_t row = 0; row < values.size(); ++row) {
    if (values[row].IsNull()) continue;
    const std::string& text = values[row].bytes();
    char* const item = &column.items[column.starts[row]];
    Store(static_cast<int32_t>(text.size()), item);
    text.copy(item + sizeof(int32_t), text.size());
  }
  return IsAscii(column.items);
}

// Hive's ColumnBuffer widens a FLOAT through its text, so that 1.1 stays 1.1.
double Widened(const Value& value) {
  std::string text;
  AppendFloat(static_cast<float>(value.real()), text);
  return *ParseDouble(text);
}

void EncodeItems(std::span<const Value> values, const Type& type, const TimeZone& zone,
                 Page::Column& column) {
  const auto integer = [](const Value& value) { return value.integer(); };
  switch (ClientTypeOf(type).wire) {
    case Wire::kBool:
      return EncodeNumbers<int8_t>(values, column, [](const Value& v) { return v.boolean(); });
    case Wire::kByte:
      return EncodeNumbers<int8_t>(values, column, integer);
    case Wire::kI16:
      return EncodeNumbers<int16_t>(values, column, integer);
    case Wire::kI32:
      return EncodeNumbers<int32_t>(values, column, integer);
    case Wire::kI64:
      return EncodeNumbers<int64_t>(values, column, integer);
    case Wire::kDouble:
      return EncodeNumbers<double>(values, column, [&](const Value& value) {
        return type.Is(TypeKind::kFloat) ? Widened(value) : value.real();
      });
    case Wire::kString:
    case Wire::kBinary:
      if (type.Is(TypeKind::kString) && EncodeShortAscii(values, column)) return;
      return EncodeTexts(values, type, zone, column);
  }
}

}  // namespace

Page Page::Encode(std::span<const std::vector<Value>> values, std::span<const ResultColumn> header,
                  const TimeZone& zone) {
  Page page{.columns = std::vector<Column>(values.size())};
  for (size_t i = 0; i < values.size(); ++i) {
    Column& column = page.columns[i];
    column.starts.resize(values[i].size() + 1);
    column.nulls.resize(values[i].size());
    std::ranges::transform(values[i], column.nulls.begin(), &Value::IsNull);
    EncodeItems(values[i], header[i].type, zone, column);
  }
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
