#include "interchange/array_reader.h"

#include <arrow/array/data.h>
#include <arrow/extension_type.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/util/binary_view_util.h>
#include <arrow/util/bit_util.h>
#include <arrow/util/float16.h>

#include "common/error.h"
#include "formats/map_keys.h"
#include "interchange/arrow_types.h"
#include "types/calendar.h"
#include "types/decimal.h"
#include "types/utf8.h"
#include "vector/physical.h"

namespace skep {
namespace {

using duckdb::FlatVector;
using duckdb::hugeint_t;
using duckdb::ListVector;
using Array = std::shared_ptr<arrow::ArrayData>;
using Id = arrow::Type;

struct ArrayHolder final : duckdb::AuxiliaryDataHolder {
  explicit ArrayHolder(Array held) : array(std::move(held)) {}
  Array array;
};

const arrow::DataType& StorageOf(const arrow::DataType& type) {
  if (type.id() != Id::EXTENSION) return type;
  return StorageOf(*static_cast<const arrow::ExtensionType&>(type).storage_type());
}

// One call of ReadArray. Positions count from the start of the array's buffers.
class ArrayReader {
 public:
  ArrayReader(const Array& array, const Type& type, int64_t first, Selection rows, Vector& out)
      : array_(array),
        arrow_type_(StorageOf(*array->type)),
        type_(type),
        first_(array->offset + first),
        rows_(rows),
        out_(out),
        validity_(array->MayHaveNulls() ? array->buffers[0]->data() : nullptr) {}

  void Read() {
    FlatVector::SetSize(out_, rows_.count);
    if (rows_.count == 0) return;
    ReadValues();
    if (validity_ == nullptr) return;
    for (size_t i = 0; i < rows_.count; ++i) {
      if (!IsValid(Position(i))) FlatVector::SetNull(out_, i, true);
    }
  }

 private:
  int64_t Position(size_t row) const { return first_ + static_cast<int64_t>(rows_[row]); }
  bool IsValid(int64_t at) const {
    return validity_ == nullptr || arrow::bit_util::GetBit(validity_, at);
  }

  const char* Bytes(size_t buffer) const {
    const auto& bytes = array_->buffers[buffer];
    return bytes ? bytes->data_as<char>() : nullptr;
  }

  // Arrow does not promise that a buffer is aligned.
  template <typename T>
  static T Load(const char* values, int64_t at) {
    T value;
    std::memcpy(&value, values + (at * int64_t{sizeof(T)}), sizeof(T));
    return value;
  }

  // Stores make(position) for each row that is not NULL.
  template <typename To, typename Make>
  void Fill(Make make) {
    To* const out = FlatVector::GetDataMutableUnsafe<To>(out_);
    for (size_t i = 0; i < rows_.count; ++i) {
      const int64_t at = Position(i);
      out[i] = IsValid(at) ? static_cast<To>(make(at)) : To{};
    }
  }

  template <typename From, typename To, typename Function = std::identity>
  void Convert(Function convert = {}) {
    Fill<To>([&, values = Bytes(1)](int64_t at) { return To(convert(Load<From>(values, at))); });
  }

  template <typename T>
  void Copy() {
    if (rows_.offsets != nullptr) return Convert<T, T>();
    std::memcpy(FlatVector::GetDataMutable(out_), Bytes(1) + (first_ * int64_t{sizeof(T)}),
                rows_.count * sizeof(T));
  }

  void ReadValues() {
    switch (arrow_type_.id()) {
      case Id::NA:
        return SetAllNull();
      case Id::BOOL:
        return Fill<bool>([bits = array_->buffers[1]->data()](int64_t at) {
          return arrow::bit_util::GetBit(bits, at);
        });
      case Id::INT8:
        return Copy<int8_t>();
      case Id::INT16:
        return Copy<int16_t>();
      case Id::INT32:
      case Id::DATE32:
      case Id::INTERVAL_MONTHS:
        return Copy<int32_t>();
      case Id::INT64:
        return Copy<int64_t>();
      case Id::UINT8:
        return Convert<uint8_t, int16_t>();
      case Id::UINT16:
        return Convert<uint16_t, int32_t>();
      case Id::UINT32:
        return Convert<uint32_t, int64_t>();
      case Id::UINT64:
        return Convert<uint64_t, hugeint_t>(ToHuge);
      case Id::HALF_FLOAT:
        return Convert<uint16_t, float>(
            [](uint16_t bits) { return arrow::util::Float16::FromBits(bits).ToFloat(); });
      case Id::FLOAT:
        return Copy<float>();
      case Id::DOUBLE:
        return Copy<double>();
      case Id::DECIMAL32:
        return ReadDecimals<int32_t>();
      case Id::DECIMAL64:
        return ReadDecimals<int64_t>();
      case Id::DECIMAL128:
        return ReadDecimals<Int128>();
      case Id::DECIMAL256:
        return ReadDecimals<std::array<Int128, 2>>();
      case Id::DATE64:
        return Convert<int64_t, int32_t>(DaysOfMillis);
      case Id::TIMESTAMP:
      case Id::DURATION:
        return Convert<int64_t, hugeint_t>(
            [unit = NanosPerUnit(arrow_type_)](Int128 count) { return ToHuge(count * unit); });
      case Id::INTERVAL_MONTH_DAY_NANO:
        return Convert<arrow::MonthDayNanoIntervalType::MonthDayNanos, int32_t>(MonthsOf);
      case Id::STRING:
      case Id::BINARY:
        return ReadBytes<int32_t>();
      case Id::LARGE_STRING:
      case Id::LARGE_BINARY:
        return ReadBytes<int64_t>();
      case Id::STRING_VIEW:
      case Id::BINARY_VIEW:
        return ReadViews();
      case Id::FIXED_SIZE_BINARY:
        return type_.Is(TypeKind::kBinary) ? ReadFixedBytes() : Copy<hugeint_t>();
      case Id::LIST:
        return ReadLists(RangesByOffsets<int32_t>());
      case Id::MAP:
        ReadLists(RangesByOffsets<int32_t>());
        return MergeRepeatedKeys(type_.child(0), out_);
      case Id::LARGE_LIST:
        return ReadLists(RangesByOffsets<int64_t>());
      case Id::LIST_VIEW:
        return ReadLists(RangesBySizes<int32_t>());
      case Id::LARGE_LIST_VIEW:
        return ReadLists(RangesBySizes<int64_t>());
      case Id::FIXED_SIZE_LIST: {
        const int64_t size = static_cast<const arrow::FixedSizeListType&>(arrow_type_).list_size();
        return ReadLists([size](int64_t at) { return FileRange{at * size, size}; });
      }
      case Id::STRUCT:
        return ReadStructs();
      case Id::DICTIONARY:
        return ReadThroughDictionary();
      default:
        throw Error(ErrorCode::kUnsupported, "Skep cannot read Arrow's {}", arrow_type_.ToString());
    }
  }

  void SetAllNull() {
    for (size_t i = 0; i < rows_.count; ++i) FlatVector::SetNull(out_, i, true);
  }

  static int32_t DaysOfMillis(int64_t millis) {
    const int64_t days = FloorDivide(millis, kNanosPerDay / kNanosPerMilli);
    if (std::in_range<int32_t>(days)) return static_cast<int32_t>(days);
    throw Error(ErrorCode::kInvalidValue, "A date is {} days from 1970", days);
  }

  static int32_t MonthsOf(arrow::MonthDayNanoIntervalType::MonthDayNanos interval) {
    if (interval.days == 0 && interval.nanoseconds == 0) return interval.months;
    throw Error(ErrorCode::kInvalidValue, "A year-month interval cannot hold days or nanoseconds")
        .Remedy("Arrow's duration becomes a day-time interval.");
  }

  template <typename From>
  void ReadDecimals() {
    const auto checked = [this](const From& stored) {
      Int128 value = 0;
      bool fits = true;
      if constexpr (sizeof(From) > sizeof(Int128)) {
        value = stored[0];
        fits = stored[1] == (value < 0 ? -1 : 0);
      } else {
        value = stored;
      }
      if (fits && FitsPrecision(value, type_.precision())) return value;
      throw Error(ErrorCode::kInvalidValue, "A value has more digits than its {}", type_);
    };
    if (type_.precision() <= Type::kMaxShortPrecision) return Convert<From, int64_t>(checked);
    Convert<From, hugeint_t>([&](const From& stored) { return ToHuge(checked(stored)); });
  }

  template <typename Find>
  void FillBytes(Find find) {
    out_.AddAuxiliaryData(duckdb::make_uniq<ArrayHolder>(array_));
    const bool is_padded = type_.Is(TypeKind::kChar);
    Fill<duckdb::string_t>([&](int64_t at) {
      const std::string_view bytes = is_padded ? WithoutTrailingSpaces(find(at)) : find(at);
      if (bytes.size() > duckdb::string_t::MAX_STRING_SIZE) {
        throw Error(ErrorCode::kLimitExceeded, "A value has {} bytes", bytes.size());
      }
      return duckdb::string_t(bytes.data(), static_cast<uint32_t>(bytes.size()));
    });
  }

  template <typename Offset>
  void ReadBytes() {
    FillBytes([offsets = Bytes(1), bytes = Bytes(2)](int64_t at) {
      return std::string_view(bytes + Load<Offset>(offsets, at),
                              bytes + Load<Offset>(offsets, at + 1));
    });
  }

  void ReadViews() {
    FillBytes([this, views = array_->GetValues<arrow::BinaryViewType::c_type>(1, 0)](int64_t at) {
      return arrow::util::FromBinaryView(views[at], array_->buffers.data() + 2);
    });
  }

  void ReadFixedBytes() {
    FillBytes([bytes = Bytes(1), width = arrow_type_.byte_width()](int64_t at) {
      return std::string_view(bytes + (at * width), static_cast<size_t>(width));
    });
  }

  using Ranges = std::function<FileRange(int64_t at)>;

  template <typename Offset>
  Ranges RangesByOffsets() const {
    return [offsets = Bytes(1)](int64_t at) {
      const int64_t begin = Load<Offset>(offsets, at);
      return FileRange{begin, Load<Offset>(offsets, at + 1) - begin};
    };
  }

  template <typename Offset>
  Ranges RangesBySizes() const {
    return [offsets = Bytes(1), sizes = Bytes(2)](int64_t at) {
      return FileRange{Load<Offset>(offsets, at), Load<Offset>(sizes, at)};
    };
  }

  static uint32_t AsOffset(int64_t distance) {
    if (std::in_range<uint32_t>(distance)) return static_cast<uint32_t>(distance);
    throw Error(ErrorCode::kLimitExceeded, "An array has more than 2^32 elements");
  }

  void ReadLists(const Ranges& range_at) {
    std::vector<uint32_t> items;
    Fill<duckdb::list_entry_t>([&](int64_t at) {
      const FileRange range = range_at(at);
      const duckdb::list_entry_t list(items.size(), static_cast<idx_t>(range.size));
      for (int64_t item = range.offset; item < range.end(); ++item) items.push_back(AsOffset(item));
      return list;
    });
    ListVector::Reserve(out_, items.size());
    ListVector::SetListSize(out_, items.size());
    ReadArray(array_->child_data[0], type_.Is(TypeKind::kMap) ? type_ : type_.child(0), 0,
              {items.data(), items.size()}, ListVector::GetChildMutable(out_));
  }

  void ReadStructs() {
    auto& fields = duckdb::StructVector::GetEntries(out_);
    const size_t tags = type_.Is(TypeKind::kUnion) ? 1 : 0;
    const bool has_all = fields.size() == array_->child_data.size();
    for (size_t i = 0; i < fields.size(); ++i) {
      const size_t source = has_all ? i
                                    : static_cast<const arrow::StructType&>(arrow_type_)
                                          .GetFieldIndex(type_.children()[i].name);
      ReadArray(array_->child_data.at(source),
                i < tags ? TypeKind::kTinyInt : type_.child(i - tags), first_, rows_, fields[i]);
    }
    if (tags > 0) KeepTaggedMembers(fields);
  }

  void KeepTaggedMembers(duckdb::vector<Vector>& fields) {
    const auto* const tags = FlatVector::GetData<int8_t>(fields[0]);
    for (size_t row = 0; row < rows_.count; ++row) {
      if (!IsValid(Position(row))) continue;
      if (FlatVector::IsNull(fields[0], row)) {
        FlatVector::SetNull(out_, row, true);
        continue;
      }
      const auto tag = static_cast<uint8_t>(tags[row]);
      if (tag >= type_.children().size()) {
        throw Error(ErrorCode::kInvalidValue, "{} has no member {}", type_, tags[row]);
      }
      for (size_t member = 0; member + 1 < fields.size(); ++member) {
        if (member != tag) FlatVector::SetNull(fields[member + 1], row, true);
      }
    }
  }

  void ReadThroughDictionary() {
    const Array& entries = array_->dictionary;
    if (entries->length == 0) return SetAllNull();
    // Indices are not negative, so their low bytes are their value.
    const int64_t width = arrow_type_.byte_width();
    const char* const stored = Bytes(1);
    std::vector<uint32_t> indices(rows_.count);
    for (size_t i = 0; i < rows_.count; ++i) {
      if (!IsValid(Position(i))) continue;
      uint64_t index = 0;
      std::memcpy(&index, stored + (Position(i) * width), static_cast<size_t>(width));
      if (std::cmp_greater_equal(index, entries->length)) {
        throw Error(ErrorCode::kInvalidValue, "A dictionary of {} entries has no entry {}",
                    entries->length, index);
      }
      indices[i] = AsOffset(static_cast<int64_t>(index));
    }
    ReadArray(entries, type_, 0, {indices.data(), indices.size()}, out_);
  }

  const Array& array_;
  const arrow::DataType& arrow_type_;
  const Type& type_;  // of a map's entries too
  int64_t first_;
  Selection rows_;
  Vector& out_;
  const uint8_t* validity_;
};

}  // namespace

void ReadArray(const Array& array, const Type& type, int64_t first, Selection rows, Vector& out) {
  ArrayReader(array, type, first, rows, out).Read();
}

std::vector<std::vector<Value>> ValuesOf(const arrow::RecordBatch& batch, const Schema& schema) {
  const auto count = static_cast<size_t>(batch.num_rows());
  std::vector<std::vector<Value>> columns(schema.size());
  for (size_t i = 0; i < schema.size(); ++i) {
    Vector vector(PhysicalType(schema[i].type), count);
    ReadArray(batch.column_data()[i], schema[i].type, 0, {.count = count}, vector);
    ReadValues(vector, schema[i].type, count, columns[i]);
  }
  return columns;
}

}  // namespace skep
