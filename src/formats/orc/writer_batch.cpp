#include "formats/orc/writer_batch.h"

#include <limits>
#include <numeric>

#include "common/error.h"
#include "types/calendar.h"
#include "vector/physical.h"

namespace skep::orc_format {
namespace {

orc::TypeKind PrimitiveKind(const Type& type) {
  switch (type.kind()) {
    case TypeKind::kBoolean:
      return orc::BOOLEAN;
    case TypeKind::kTinyInt:
      return orc::BYTE;
    case TypeKind::kSmallInt:
      return orc::SHORT;
    case TypeKind::kInt:
      return orc::INT;
    case TypeKind::kBigInt:
      return orc::LONG;
    case TypeKind::kFloat:
      return orc::FLOAT;
    case TypeKind::kDouble:
      return orc::DOUBLE;
    case TypeKind::kString:
      return orc::STRING;
    case TypeKind::kBinary:
      return orc::BINARY;
    case TypeKind::kDate:
      return orc::DATE;
    case TypeKind::kTimestamp:
      return orc::TIMESTAMP;
    case TypeKind::kInstant:
      return orc::TIMESTAMP_INSTANT;
    default:
      throw Error(ErrorCode::kUnsupported, "ORC files cannot hold the type {}", type);
  }
}

std::unique_ptr<orc::Type> ToOrcType(const Type& type) {
  switch (type.kind()) {
    case TypeKind::kDecimal:
      return orc::createDecimalType(type.precision(), type.scale());
    case TypeKind::kChar:
      return orc::createCharType(orc::CHAR, type.length());
    case TypeKind::kVarchar:
      return orc::createCharType(orc::VARCHAR, type.length());
    case TypeKind::kArray:
      return orc::createListType(ToOrcType(type.child(0)));
    case TypeKind::kMap:
      return orc::createMapType(ToOrcType(type.child(0)), ToOrcType(type.child(1)));
    case TypeKind::kStruct:
      return ToOrcSchema({type.children().begin(), type.children().end()});
    case TypeKind::kUnion: {
      auto result = orc::createUnionType();
      for (const Field& member : type.children()) result->addUnionChild(ToOrcType(member.type));
      return result;
    }
    default:
      return orc::createPrimitiveType(PrimitiveKind(type));
  }
}

using Source = duckdb::RecursiveUnifiedVectorFormat;

// Rows of a vector, in the order in which they are written.
using Rows = std::vector<idx_t>;
constexpr idx_t kNullRow = std::numeric_limits<idx_t>::max();

void Fill(const Source& source, const Type& type, Rows rows, orc::ColumnVectorBatch& batch);

// Turns `rows` into indexes of the source's data, or kNullRow.
void FillNulls(const Source& source, Rows& rows, orc::ColumnVectorBatch& batch) {
  batch.resize(rows.size());
  batch.numElements = rows.size();
  batch.hasNulls = false;
  for (size_t i = 0; i < rows.size(); ++i) {
    const idx_t index = rows[i] == kNullRow ? kNullRow : source.unified.sel->get_index(rows[i]);
    const bool valid = index != kNullRow && source.unified.validity.RowIsValid(index);
    rows[i] = valid ? index : kNullRow;
    batch.notNull[i] = valid ? 1 : 0;
    batch.hasNulls = batch.hasNulls || !valid;
  }
}

// Calls `store(i, value)` for each row that is not NULL.
template <typename T, typename Store>
void ForEachValue(const Source& source, const Rows& rows, Store store) {
  const auto* data = reinterpret_cast<const T*>(source.unified.data);
  for (size_t i = 0; i < rows.size(); ++i) {
    if (rows[i] != kNullRow) store(i, data[rows[i]]);
  }
}

template <typename T, typename Batch>
void FillNumbers(const Source& source, const Rows& rows, orc::ColumnVectorBatch& batch) {
  auto* out = dynamic_cast<Batch&>(batch).data.data();
  ForEachValue<T>(source, rows, [&](size_t i, T value) { out[i] = value; });
}

void FillDecimals(const Source& source, const Type& type, const Rows& rows,
                  orc::ColumnVectorBatch& batch) {
  if (type.precision() <= Type::kMaxShortPrecision) {
    int64_t* out = dynamic_cast<orc::Decimal64VectorBatch&>(batch).values.data();
    ForEachValue<int64_t>(source, rows, [&](size_t i, int64_t value) { out[i] = value; });
    return;
  }
  orc::Int128* out = dynamic_cast<orc::Decimal128VectorBatch&>(batch).values.data();
  ForEachValue<duckdb::hugeint_t>(source, rows, [&](size_t i, duckdb::hugeint_t value) {
    out[i] = orc::Int128(value.upper, value.lower);
  });
}

void FillStrings(const Source& source, const Rows& rows, orc::StringVectorBatch& batch) {
  ForEachValue<duckdb::string_t>(source, rows, [&](size_t i, const duckdb::string_t& text) {
    batch.data[i] = text.GetDataWriteable();
    batch.length[i] = static_cast<int64_t>(text.GetSize());
  });
}

void FillTimestamps(const Source& source, const Rows& rows, orc::TimestampVectorBatch& batch) {
  ForEachValue<duckdb::hugeint_t>(source, rows, [&](size_t i, duckdb::hugeint_t value) {
    const auto [seconds, nanos] = SplitNanos(FromHuge(value), kNanosPerSecond);
    // The format encodes it exactly like the time one second later.
    if (seconds == -1 && nanos >= kNanosPerMilli) {
      throw Error(ErrorCode::kInvalidValue,
                  "ORC cannot hold the timestamp 1969-12-31 23:59:59.{:09}", nanos)
          .Remedy("Round it to a whole second, or store the table as Parquet.");
    }
    batch.data[i] = seconds;
    batch.nanoseconds[i] = nanos;
  });
}

// Returns the rows of the elements.
Rows FillOffsets(const Source& source, const Rows& rows, int64_t* offsets) {
  const auto* entries = reinterpret_cast<const duckdb::list_entry_t*>(source.unified.data);
  Rows elements;
  offsets[0] = 0;
  for (size_t i = 0; i < rows.size(); ++i) {
    if (rows[i] != kNullRow) {
      const duckdb::list_entry_t entry = entries[rows[i]];
      for (idx_t j = 0; j < entry.length; ++j) elements.push_back(entry.offset + j);
    }
    offsets[i + 1] = std::ssize(elements);
  }
  return elements;
}

void FillMaps(const Source& source, const Type& type, const Rows& rows,
              orc::MapVectorBatch& batch) {
  const Source& entries = source.children[0];
  Rows elements = FillOffsets(source, rows, batch.offsets.data());
  for (idx_t& element : elements) element = entries.unified.sel->get_index(element);
  Fill(entries.children[0], type.child(0), elements, *batch.keys);
  Fill(entries.children[1], type.child(1), std::move(elements), *batch.elements);
}

void FillUnions(const Source& source, const Type& type, const Rows& rows,
                orc::UnionVectorBatch& batch) {
  const duckdb::UnifiedVectorFormat& tags = source.children[0].unified;
  std::vector<Rows> members(batch.children.size());
  size_t nulls = 0;
  for (size_t i = 0; i < rows.size(); ++i) {
    const bool is_null = rows[i] == kNullRow;
    batch.tags[i] = is_null ? 0 : tags.data[tags.sel->get_index(rows[i])];
    batch.offsets[i] = 0;
    if (is_null) {
      ++nulls;
    } else {
      members[batch.tags[i]].push_back(rows[i]);
    }
  }
  // liborc writes a member's value even for a NULL union. At the end of the batch, which is then
  // the end of its stripe, no reader reaches those.
  members[0].insert(members[0].end(), nulls, kNullRow);
  for (size_t tag = 0; tag < members.size(); ++tag) {
    Fill(source.children[tag + 1], type.child(tag), std::move(members[tag]), *batch.children[tag]);
  }
}

void Fill(const Source& source, const Type& type, Rows rows, orc::ColumnVectorBatch& batch) {
  FillNulls(source, rows, batch);
  switch (type.kind()) {
    case TypeKind::kBoolean:
    case TypeKind::kTinyInt:
      return FillNumbers<int8_t, orc::ByteVectorBatch>(source, rows, batch);
    case TypeKind::kSmallInt:
      return FillNumbers<int16_t, orc::ShortVectorBatch>(source, rows, batch);
    case TypeKind::kInt:
      return FillNumbers<int32_t, orc::IntVectorBatch>(source, rows, batch);
    case TypeKind::kDate:
      return FillNumbers<int32_t, orc::LongVectorBatch>(source, rows, batch);
    case TypeKind::kBigInt:
      return FillNumbers<int64_t, orc::LongVectorBatch>(source, rows, batch);
    case TypeKind::kFloat:
      return FillNumbers<float, orc::FloatVectorBatch>(source, rows, batch);
    case TypeKind::kDouble:
      return FillNumbers<double, orc::DoubleVectorBatch>(source, rows, batch);
    case TypeKind::kDecimal:
      return FillDecimals(source, type, rows, batch);
    case TypeKind::kTimestamp:
    case TypeKind::kInstant:
      return FillTimestamps(source, rows, dynamic_cast<orc::TimestampVectorBatch&>(batch));
    case TypeKind::kArray: {
      auto& lists = dynamic_cast<orc::ListVectorBatch&>(batch);
      return Fill(source.children[0], type.child(0),
                  FillOffsets(source, rows, lists.offsets.data()), *lists.elements);
    }
    case TypeKind::kMap:
      return FillMaps(source, type, rows, dynamic_cast<orc::MapVectorBatch&>(batch));
    case TypeKind::kStruct:
      for (size_t i = 0; i < type.children().size(); ++i) {
        Fill(source.children[i], type.child(i), rows,
             *dynamic_cast<orc::StructVectorBatch&>(batch).fields[i]);
      }
      return;
    case TypeKind::kUnion:
      return FillUnions(source, type, rows, dynamic_cast<orc::UnionVectorBatch&>(batch));
    default:
      return FillStrings(source, rows, dynamic_cast<orc::StringVectorBatch&>(batch));
  }
}

}  // namespace

std::unique_ptr<orc::Type> ToOrcSchema(const Schema& schema) {
  auto result = orc::createStructType();
  for (const Field& field : schema) {
    try {
      result->addStructField(field.name, ToOrcType(field.type));
    } catch (Error& error) {
      error.In("column " + field.name);
      throw;
    }
  }
  return result;
}

void FillBatch(const DataChunk& chunk, const Schema& schema, orc::ColumnVectorBatch& batch) {
  Rows rows(chunk.size());
  std::iota(rows.begin(), rows.end(), 0);
  batch.numElements = rows.size();
  for (size_t i = 0; i < schema.size(); ++i) {
    Source source;
    Vector::RecursiveToUnifiedFormat(chunk.data[i], source);
    Fill(source, schema[i].type, rows, *dynamic_cast<orc::StructVectorBatch&>(batch).fields[i]);
  }
}

}  // namespace skep::orc_format
