#include "formats/avro/scalar_decoder.h"

#include <algorithm>

#include "formats/buffer_pool.h"
#include "types/calendar.h"
#include "types/decimal.h"
#include "types/utf8.h"

namespace skep::avro_format {
namespace {

using duckdb::FlatVector;
using duckdb::hugeint_t;
using duckdb::string_t;

// `convert` takes a cell that is not NULL, and gives a value or an optional one.
template <typename Stored, typename Convert>
Decoder EachCell(Convert convert) {
  return [convert = std::move(convert)](std::span<Cell> cells, Vector& out) {
    auto* values = FlatVector::GetDataMutable<Stored>(out);
    auto& validity = FlatVector::ValidityMutable(out);
    for (size_t row = 0; row < cells.size(); ++row) {
      std::optional<Stored> value;
      if (cells[row].data() != nullptr) value = convert(cells[row]);
      values[row] = value.value_or(Stored{});
      if (!value) validity.SetInvalid(row);
    }
    FlatVector::SetSize(out, cells.size());
  };
}

int32_t IntOf(Cell cell) {
  const int64_t value = Input(cell).Long();
  if (!std::in_range<int32_t>(value)) ThrowCorrupt("an int is longer than 32 bits");
  return static_cast<int32_t>(value);
}

template <typename T>
Decoder Numbers(Kind writer) {
  if (writer == Kind::kInt)
    return EachCell<T>([](Cell cell) { return static_cast<T>(IntOf(cell)); });
  if constexpr (!std::is_same_v<T, int32_t>) {
    if (writer == Kind::kLong) {
      return EachCell<T>([](Cell cell) { return static_cast<T>(Input(cell).Long()); });
    }
  }
  if constexpr (std::is_floating_point_v<T>) {
    if (writer == Kind::kFloat) {
      return EachCell<T>([](Cell cell) { return T{Load<float>(cell.data())}; });
    }
  }
  if constexpr (std::is_same_v<T, double>) {
    if (writer == Kind::kDouble) return EachCell<T>([](Cell cell) { return Load<T>(cell.data()); });
  }
  return nullptr;
}

std::string_view BytesOf(Cell cell, bool is_fixed) { return is_fixed ? cell : Input(cell).Bytes(); }

// As in Hive, the value is rounded to the table's scale, and is NULL if it then does not fit.
Decoder Decimals(const Node& writer, const Type& type) {
  if (!writer.decimal_scale) return nullptr;
  const auto convert = [is_fixed = writer.kind == Kind::kFixed, from_scale = *writer.decimal_scale,
                        precision = type.precision(), scale = type.scale()](Cell cell) {
    const std::string_view bytes = BytesOf(cell, is_fixed);
    const std::optional<Int128> stored = LoadBigEndian(bytes.data(), bytes.size());
    return stored ? Rescale(*stored, from_scale, precision, scale) : std::nullopt;
  };
  if (type.precision() <= Type::kMaxShortPrecision) {
    return EachCell<int64_t>(
        [convert](Cell cell) { return std::optional<int64_t>(convert(cell)); });
  }
  return EachCell<hugeint_t>([convert](Cell cell) {
    const std::optional<Int128> value = convert(cell);
    return value ? std::optional(ToHuge(*value)) : std::nullopt;
  });
}

Decoder Dates(const Node& writer, const TimeRules& rules) {
  if (writer.kind != Kind::kInt) return nullptr;
  return EachCell<int32_t>([hybrid = rules.HasHybridDates()](Cell cell) {
    const int32_t days = IntOf(cell);
    return hybrid && days < kFirstGregorianDay ? HybridToProlepticDays(days) : days;
  });
}

// The file's unit counts, where Hive takes any number for milliseconds.
Decoder Timestamps(const Node& writer, const Node& reader, const TimeRules& rules) {
  if (writer.kind != Kind::kLong && !writer.type.Is(TypeKind::kInt)) return nullptr;
  const Node& unit = writer.nanos_per_unit != 0 ? writer : reader;
  TimestampRule rule = rules.ForTimestamps(unit);
  // Unlike in Parquet, Hive changes the calendar after the zone.
  const bool hybrid = std::exchange(rule.hybrid_calendar, false);
  return EachCell<hugeint_t>([rule, hybrid, nanos = unit.nanos_per_unit](Cell cell) {
    const Int128 stored = Int128{Input(cell).Long()} * nanos;
    if (rule.KeepsFrom(stored)) return ToHuge(stored);
    return ToHuge(hybrid ? HybridToProlepticNanos(rule.Apply(stored)) : rule.Apply(stored));
  });
}

Decoder Symbols(const Node& writer, const Node& reader) {
  std::vector<std::optional<string_t>> symbols;
  const std::set<std::string_view> known(reader.symbols.begin(), reader.symbols.end());
  for (const std::string& symbol : writer.symbols) {
    std::optional<std::string_view> text = symbol;
    if (reader.kind == Kind::kEnum && !known.contains(symbol)) text = reader.default_symbol;
    if (text) text = FitText(*text, reader.type);
    symbols.push_back(text ? std::optional(string_t(text->data(), text->size())) : std::nullopt);
  }
  return EachCell<string_t>([symbols = std::move(symbols), &writer](Cell cell) {
    const size_t index = Input(cell).Index(symbols.size());
    if (!symbols[index]) {
      throw Error(ErrorCode::kSchemaMismatch, "The table's enum lacks the file's symbol {}",
                  writer.symbols[index]);
    }
    return symbols[index];
  });
}

Decoder Strings(const Node& writer, const Node& reader, const DecoderContext& context) {
  Decoder decode;
  const bool is_fixed = writer.kind == Kind::kFixed;
  if (writer.kind == Kind::kEnum) {
    decode = Symbols(writer, reader);
  } else if (writer.kind != Kind::kString && writer.kind != Kind::kBytes && !is_fixed) {
    return nullptr;
  } else if (reader.type.length() == 0) {
    decode = EachCell<string_t>([is_fixed](Cell cell) { return PointAt(BytesOf(cell, is_fixed)); });
  } else {
    decode = EachCell<string_t>([is_fixed, type = reader.type](Cell cell) {
      return PointAt(FitText(BytesOf(cell, is_fixed), type));
    });
  }
  return [decode = std::move(decode), &context](std::span<Cell> cells, Vector& out) {
    decode(cells, out);
    KeepAlive(context.memory, out);
  };
}

}  // namespace

Decoder ScalarDecoder(const Node& writer, const Node& reader, const DecoderContext& context) {
  switch (reader.type.kind()) {
    case TypeKind::kBoolean:
      if (writer.kind != Kind::kBoolean) return nullptr;
      return EachCell<bool>([](Cell cell) { return cell[0] != 0; });
    case TypeKind::kInt:
      return Numbers<int32_t>(writer.kind);
    case TypeKind::kBigInt:
      return Numbers<int64_t>(writer.kind);
    case TypeKind::kFloat:
      return Numbers<float>(writer.kind);
    case TypeKind::kDouble:
      return Numbers<double>(writer.kind);
    case TypeKind::kDecimal:
      return Decimals(writer, reader.type);
    case TypeKind::kDate:
      return Dates(writer, context.time_rules);
    case TypeKind::kTimestamp:
      return Timestamps(writer, reader, context.time_rules);
    case TypeKind::kString:
    case TypeKind::kVarchar:
    case TypeKind::kChar:
    case TypeKind::kBinary:
      return Strings(writer, reader, context);
    default:
      return nullptr;
  }
}

}  // namespace skep::avro_format
