#include <algorithm>
#include <array>

#include "formats/orc/column_reader.h"
#include "types/calendar.h"

namespace skep::orc_format {
namespace {

// A column that is one run-length encoded stream. `T` has the width of the vector's values.
template <typename Decoder, typename T>
class RunReader : public ColumnReader {
 public:
  template <typename... Options>
  RunReader(Stripe& stripe, uint32_t column, Options... options)
      : ColumnReader(stripe, column), data_(stripe, column, StreamKind::kData, options...) {
    SeekWith({&data_});
  }

 protected:
  void ReadValues(Selection values, Target target) override {
    Gather(data_.Next(Extent(values)), values, target.Data<T>());
  }
  void SkipValues(uint64_t count) override { data_.Skip(count); }

 private:
  Decoder data_;
};

using Int16Reader = RunReader<IntegerDecoder<uint32_t>, uint16_t>;
using Int32Reader = RunReader<IntegerDecoder<uint32_t>, uint32_t>;
using Int64Reader = RunReader<IntegerDecoder<uint64_t>, uint64_t>;

class HybridDateReader final : public Int32Reader {
 public:
  HybridDateReader(Stripe& stripe, uint32_t column) : Int32Reader(stripe, column, Sign::kSigned) {}

 private:
  void ReadValues(Selection values, Target target) override {
    Int32Reader::ReadValues(values, target);
    const std::span days(target.Data<int32_t>(), values.count);
    int32_t earliest = kFirstGregorianDay;
    for (const int32_t day : days) earliest = std::min(earliest, day);
    if (earliest < kFirstGregorianDay) {
      std::ranges::transform(days, days.begin(), HybridToProlepticDays);
    }
  }
};

template <typename T>
class FloatingReader final : public ColumnReader {
 public:
  FloatingReader(Stripe& stripe, uint32_t column)
      : ColumnReader(stripe, column), data_(stripe.Open(column, StreamKind::kData)) {
    SeekWith({&data_});
  }

 private:
  using Bytes = std::array<char, sizeof(T)>;

  void ReadValues(Selection values, Target target) override {
    auto* out = target.Data<Bytes>();
    const size_t size = Extent(values) * sizeof(T);
    if (data_.available() >= size) {
      Gather(reinterpret_cast<const Bytes*>(data_.data()), values, out);
      data_.Skip(size);
    } else {
      data_.Read({reinterpret_cast<char*>(across_chunks_.data()), size});
      Gather(across_chunks_.data(), values, out);
    }
  }
  void SkipValues(uint64_t count) override { data_.Skip(count * sizeof(T)); }

  Stream data_;
  std::array<Bytes, kBatchRows> across_chunks_;
};

}  // namespace

std::unique_ptr<ColumnReader> MakeNumberReader(Stripe& stripe, uint32_t column, const Type& type) {
  switch (type.kind()) {
    case TypeKind::kBoolean:
      return std::make_unique<RunReader<BooleanDecoder, uint8_t>>(stripe, column);
    case TypeKind::kTinyInt:
      return std::make_unique<RunReader<ByteDecoder, uint8_t>>(stripe, column);
    case TypeKind::kSmallInt:
      return std::make_unique<Int16Reader>(stripe, column, Sign::kSigned);
    case TypeKind::kDate:
      if (!stripe.tail().is_proleptic) return std::make_unique<HybridDateReader>(stripe, column);
      [[fallthrough]];
    case TypeKind::kInt:
      return std::make_unique<Int32Reader>(stripe, column, Sign::kSigned);
    case TypeKind::kFloat:
      return std::make_unique<FloatingReader<float>>(stripe, column);
    case TypeKind::kDouble:
      return std::make_unique<FloatingReader<double>>(stripe, column);
    default:
      return std::make_unique<Int64Reader>(stripe, column, Sign::kSigned);
  }
}

}  // namespace skep::orc_format
