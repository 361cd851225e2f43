#include "formats/serde/cell_decoder.h"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "common/error.h"
#include "formats/buffer_pool.h"
#include "formats/serde/plain_numbers.h"
#include "types/base64.h"
#include "types/datetime_text.h"
#include "types/decimal.h"
#include "types/number_text.h"
#include "types/utf8.h"

namespace skep {
namespace {

using duckdb::FlatVector;
using duckdb::ListVector;

bool IsMissing(Cell cell) { return cell.data() == nullptr; }

template <typename Stored, typename Parse>
void ParseEach(std::span<const Cell> cells, Vector& out, Parse parse) {
  auto* values = FlatVector::GetDataMutable<Stored>(out);
  for (size_t row = 0; row < cells.size(); ++row) {
    const auto value = cells[row].empty() ? std::nullopt : parse(cells[row]);
    if (!value) {
      FlatVector::SetNull(out, row, true);
    } else if constexpr (std::is_same_v<Stored, duckdb::hugeint_t>) {
      values[row] = ToHuge(*value);
    } else {
      values[row] = static_cast<Stored>(*value);
    }
  }
}

template <typename T>
void ParseIntegers(std::span<const Cell> cells, Vector& out) {
  ParseEach<T>(cells, out, [](Cell text) {
    const std::optional<int64_t> plain = PlainInteger(text);
    return plain && std::in_range<T>(*plain) ? static_cast<T>(*plain) : ParseIntegerAs<T>(text);
  });
}

void ParseDecimals(std::span<const Cell> cells, const Type& type, Vector& out) {
  const auto parse = [precision = type.precision(), scale = type.scale()](Cell text) {
    if (const auto plain = PlainDecimal(text)) {
      return Rescale(plain->digits, plain->scale, precision, scale);
    }
    return ParseDecimal(text, precision, scale);
  };
  if (type.precision() <= Type::kMaxShortPrecision) {
    ParseEach<int64_t>(cells, out, parse);
  } else {
    ParseEach<duckdb::hugeint_t>(cells, out, parse);
  }
}

std::optional<bool> ExtendedBoolean(Cell text) {
  if (text == "1" || text == "t" || text == "T") return true;
  if (text == "0" || text == "f" || text == "F") return false;
  return ParseBoolean(text);
}

void Unescape(Cell text, char escape, std::string& out) {
  for (size_t i = 0; i < text.size(); ++i) {
    char c = text[i];
    if (c == escape && i + 1 < text.size()) {
      c = text[++i];
      if (c == 'n') c = '\n';
      if (c == 'r') c = '\r';
    }
    out += c;
  }
}

// Which entries of one map count: as in LazyMap, the first of equal keys and no NULL key.
void MarkDistinctKeys(std::span<const Value> keys, duckdb::list_entry_t entries,
                      std::vector<size_t>& order, std::vector<bool>& keep) {
  order.resize(entries.length);
  std::iota(order.begin(), order.end(), entries.offset);
  std::ranges::sort(order, [&](size_t left, size_t right) {
    const int comparison = Compare(keys[left], keys[right]);
    return comparison != 0 ? comparison < 0 : left < right;
  });
  for (size_t i = 0; i < order.size(); ++i) {
    keep[order[i]] = !keys[order[i]].IsNull() && (i == 0 || keys[order[i]] != keys[order[i - 1]]);
  }
}

}  // namespace

void CellDecoder::Decode(std::span<Cell> cells, const Type& stored, const Type& wanted,
                         const std::shared_ptr<const void>& buffer, Vector& out) {
  buffer_ = buffer;
  unparsed_.reset();
  DecodeColumn(cells, {stored, wanted, 1}, out);
  buffer_.reset();
}

void CellDecoder::DecodeColumn(std::span<Cell> cells, Column column, Vector& out) {
  const std::string_view null_text = syntax_.null_text;
  for (Cell& cell : cells) {
    if (cell.size() == null_text.size() && (cell.empty() || cell[0] == null_text[0]) &&
        cell == null_text) {
      cell = {};
    }
  }
  if (column.stored.IsNested()) {
    for (size_t row = 0; row < cells.size(); ++row) {
      if (IsMissing(cells[row])) FlatVector::ValidityMutable(out).SetInvalid(row);
    }
  }
  switch (column.stored.kind()) {
    case TypeKind::kArray:
      DecodeArrays(cells, column, out);
      break;
    case TypeKind::kMap:
      DecodeMaps(cells, column, out);
      break;
    case TypeKind::kStruct:
      DecodeStructs(cells, column, out);
      break;
    case TypeKind::kUnion:
      DecodeUnions(cells, column, out);
      break;
    default:
      DecodeScalars(cells, column.stored, out);
  }
  FlatVector::SetSize(out, cells.size());
}

void CellDecoder::NoteUnparsed(Cell text, const Type& type) {
  if (!unparsed_ || text.data() < unparsed_->text.data()) unparsed_ = {text, type};
}

void CellDecoder::DecodeScalars(std::span<const Cell> cells, const Type& type, Vector& out) {
  ParseScalars(cells, type, out);
  const auto& validity = FlatVector::Validity(out);
  if (validity.CannotHaveNull() || type.IsText()) return;
  for (size_t row = 0; row < cells.size(); ++row) {
    if (!cells[row].empty() && !validity.RowIsValid(row)) return NoteUnparsed(cells[row], type);
  }
}

void CellDecoder::ParseScalars(std::span<const Cell> cells, const Type& type, Vector& out) {
  using duckdb::hugeint_t;
  switch (type.kind()) {
    case TypeKind::kVoid:
      return ParseEach<bool>(cells, out, [](Cell) { return std::optional<bool>(); });
    case TypeKind::kBoolean:
      return ParseEach<bool>(cells, out,
                             syntax_.extended_booleans ? ExtendedBoolean : ParseBoolean);
    case TypeKind::kTinyInt:
      return ParseIntegers<int8_t>(cells, out);
    case TypeKind::kSmallInt:
      return ParseIntegers<int16_t>(cells, out);
    case TypeKind::kInt:
      return ParseIntegers<int32_t>(cells, out);
    case TypeKind::kBigInt:
      return ParseIntegers<int64_t>(cells, out);
    case TypeKind::kDecimal:
      return ParseDecimals(cells, type, out);
    case TypeKind::kFloat:
      return ParseEach<float>(cells, out, ParseFloat);
    case TypeKind::kDouble:
      return ParseEach<double>(cells, out, ParseDouble);
    case TypeKind::kDate:
      return ParseEach<int32_t>(cells, out, [](Cell text) {
        const std::optional<int32_t> plain = PlainDate(text);
        return plain ? plain : ParseDate(text);
      });
    case TypeKind::kTimestamp:
      return ParseEach<hugeint_t>(cells, out,
                                  [&](Cell text) { return syntax_.timestamp_formats.Parse(text); });
    case TypeKind::kInstant:
      return ParseEach<hugeint_t>(cells, out,
                                  [&](Cell text) { return ParseInstant(text, syntax_.zone); });
    case TypeKind::kYearMonthInterval:
      return ParseEach<int32_t>(cells, out, ParseYearMonthInterval);
    case TypeKind::kDayTimeInterval:
      return ParseEach<hugeint_t>(cells, out, ParseDayTimeInterval);
    case TypeKind::kString:
    case TypeKind::kVarchar:
    case TypeKind::kChar:
    case TypeKind::kBinary:
      return DecodeStrings(cells, type, out);
    default:
      throw Error(ErrorCode::kUnsupported, "A text file cannot hold {}", type);
  }
}

void CellDecoder::DecodeStrings(std::span<const Cell> cells, const Type& type, Vector& out) {
  auto* values = FlatVector::GetDataMutable<duckdb::string_t>(out);
  const bool binary = type.Is(TypeKind::kBinary);
  const bool as_it_is = type.Is(TypeKind::kString) && !syntax_.escape;
  const auto copy = [&](std::string_view text) {
    return duckdb::StringVector::AddStringOrBlob(out, text.data(), text.size());
  };
  for (size_t row = 0; row < cells.size(); ++row) {
    const Cell cell = cells[row];
    if (IsMissing(cell)) {
      values[row] = duckdb::string_t("", 0);
      FlatVector::SetNull(out, row, true);
      continue;
    }
    if (as_it_is) {
      values[row] = PointAt(cell);
      continue;
    }
    scratch_.clear();
    if (binary && AppendFromBase64(cell, scratch_)) {
      values[row] = copy(scratch_);
    } else if (!binary && syntax_.escape && cell.find(*syntax_.escape) != Cell::npos) {
      Unescape(cell, *syntax_.escape, scratch_);
      values[row] = copy(FitText(scratch_, type));
    } else {
      values[row] = PointAt(FitText(cell, type));
    }
  }
  KeepAlive(buffer_, out);
}

Cell CellDecoder::TakeItem(Cell& rest, size_t level) const {
  const char separator = syntax_.separators[level];
  size_t end = 0;
  while (end < rest.size() && rest[end] != separator) end += rest[end] == syntax_.escape ? 2 : 1;
  if (end >= rest.size()) return std::exchange(rest, {});
  const Cell item = rest.substr(0, end);
  rest.remove_prefix(end + 1);
  return item;
}

void CellDecoder::DecodeChild(std::span<Cell> cells, Column parent, size_t stored_child,
                              size_t wanted_child, Vector& out) {
  DecodeColumn(cells,
               {parent.stored.child(stored_child), parent.wanted.child(wanted_child),
                ChildLevel(parent.stored, parent.level)},
               out);
}

void CellDecoder::DecodeArrays(std::span<const Cell> cells, Column column, Vector& out) {
  auto* lists = FlatVector::GetDataMutable<duckdb::list_entry_t>(out);
  std::vector<Cell> items;
  for (size_t row = 0; row < cells.size(); ++row) {
    const size_t first = items.size();
    for (Cell rest = cells[row].empty() ? Cell() : cells[row]; !IsMissing(rest);) {
      items.push_back(TakeItem(rest, column.level));
    }
    lists[row] = {first, items.size() - first};
  }
  ListVector::Reserve(out, items.size());
  DecodeChild(items, column, 0, 0, ListVector::GetChildMutable(out));
  ListVector::SetListSize(out, items.size());
}

void CellDecoder::DecodeMaps(std::span<const Cell> cells, Column column, Vector& out) {
  auto* lists = FlatVector::GetDataMutable<duckdb::list_entry_t>(out);
  std::vector<Cell> keys;
  std::vector<Cell> values;
  for (size_t row = 0; row < cells.size(); ++row) {
    const size_t first = keys.size();
    for (Cell rest = cells[row].empty() ? Cell() : cells[row]; !IsMissing(rest);) {
      Cell entry = TakeItem(rest, column.level);
      keys.push_back(TakeItem(entry, column.level + 1));
      values.push_back(entry);
    }
    lists[row] = {first, keys.size() - first};
  }

  // Keys are compared as values, since "1" and "01" are the same integer.
  const Type& key_type = column.stored.child(0);
  Vector all_keys(PhysicalType(key_type), std::max<size_t>(keys.size(), 1));
  std::vector<Cell> scratch = keys;
  DecodeColumn(scratch, {key_type, key_type, column.level + 2}, all_keys);
  std::vector<Value> key_values;
  ReadValues(all_keys, key_type, keys.size(), key_values);
  std::vector<size_t> order;
  std::vector<bool> keep(keys.size());
  size_t kept = 0;
  for (duckdb::list_entry_t& entries : std::span(lists, cells.size())) {
    MarkDistinctKeys(key_values, entries, order, keep);
    const size_t first = kept;
    for (size_t i = entries.offset; i < entries.offset + entries.length; ++i) {
      if (!keep[i]) continue;
      keys[kept] = keys[i];
      values[kept++] = values[i];
    }
    entries = {first, kept - first};
  }

  ListVector::Reserve(out, kept);
  auto& pair = duckdb::StructVector::GetEntries(ListVector::GetChildMutable(out));
  DecodeChild(std::span(keys).first(kept), column, 0, 0, pair[0]);
  DecodeChild(std::span(values).first(kept), column, 1, 1, pair[1]);
  ListVector::SetListSize(out, kept);
}

void CellDecoder::DecodeStructs(std::span<Cell> cells, Column column, Vector& out) {
  const auto stored = column.stored.children();
  const auto wanted = column.wanted.children();
  auto& vectors = duckdb::StructVector::GetEntries(out);
  std::vector<Cell> items(cells.size());
  for (size_t field = 0, next = 0; field < stored.size() && next < wanted.size(); ++field) {
    const bool takes_rest = syntax_.last_field_takes_rest && field + 1 == stored.size();
    for (size_t row = 0; row < cells.size(); ++row) {
      items[row] = takes_rest ? cells[row] : TakeItem(cells[row], column.level);
    }
    if (stored[field].name != wanted[next].name) continue;
    DecodeChild(items, column, field, next, vectors[next]);
    ++next;
  }
}

void CellDecoder::DecodeUnions(std::span<Cell> cells, Column column, Vector& out) {
  const auto members = static_cast<int>(column.stored.children().size());
  auto& vectors = duckdb::StructVector::GetEntries(out);
  auto* tags = FlatVector::GetDataMutable<int8_t>(vectors[0]);
  for (size_t row = 0; row < cells.size(); ++row) {
    const Cell whole = cells[row];
    tags[row] = ParseIntegerAs<int8_t>(TakeItem(cells[row], column.level)).value_or(-1);
    if (tags[row] >= 0 && tags[row] < members) continue;
    if (!whole.empty()) NoteUnparsed(whole, column.stored);
    FlatVector::ValidityMutable(out).SetInvalid(row);
    FlatVector::SetNull(vectors[0], row, true);
  }
  std::vector<Cell> items(cells.size());
  for (int member = 0; member < members; ++member) {
    for (size_t row = 0; row < cells.size(); ++row) {
      items[row] = tags[row] == member ? cells[row] : Cell();
    }
    DecodeChild(items, column, member, member, vectors[member + 1]);
  }
}

}  // namespace skep
