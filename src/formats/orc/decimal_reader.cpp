#include <algorithm>
#include <array>
#include <optional>

#include "formats/orc/column_reader.h"
#include "types/decimal.h"

namespace skep::orc_format {
namespace {

// Hive 0.11 wrote decimals of any length; one that is longer than 128 bits is nullopt.
std::optional<Int128> DecodeLongVarint(const uint8_t* bytes) {
  UInt128 folded = 0;
  for (int shift = 0; shift < 128; shift += 7, ++bytes) {
    const UInt128 group = *bytes & 0x7FU;
    if (group << shift >> shift != group) break;
    folded |= group << shift;
    if (*bytes < 0x80) return static_cast<Int128>((folded >> 1) ^ (0 - (folded & 1)));
  }
  return std::nullopt;
}

// Each value is a zigzag varint with a scale of its own. The ends of all varints are found at
// once, and then only the selected ones are decoded.
class DecimalReader final : public ColumnReader {
 public:
  DecimalReader(Stripe& stripe, uint32_t column, const Type& type)
      : ColumnReader(stripe, column),
        precision_(type.precision()),
        scale_(type.scale()),
        digits_(stripe, column),
        scales_(stripe, column, StreamKind::kSecondary, Sign::kSigned) {
    SeekWith({&digits_, &scales_});
  }

 private:
  // The varint stream, with lazy skipping.
  class Varints final : public Seekable {
   public:
    Varints(const Stripe& stripe, uint32_t column)
        : stream_(stripe.Open(column, StreamKind::kData)) {
      starts_[0] = 0;
    }

    // Moves past at least one varint and at most `wanted`, and returns the count. They are then at
    // the offsets starts() from bytes().
    size_t Next(size_t wanted) {
      while (to_skip_ > 0) to_skip_ -= Find(std::min<uint64_t>(to_skip_, kBatchRows));
      return Find(wanted);
    }
    const uint8_t* bytes() const { return bytes_; }
    const uint16_t* starts() const { return starts_.data(); }
    void Skip(uint64_t count) { to_skip_ += count; }

    size_t PositionCount() const override { return stream_.PositionCount(); }
    void Seek(std::span<const uint64_t> position) override {
      stream_.Seek(position);
      to_skip_ = 0;
    }

   private:
    size_t Find(size_t wanted) {
      size_t count = 0;
      while ((count = FindVarints({stream_.data(), stream_.end()}, wanted, &starts_[1])) == 0) {
        stream_.Extend();
      }
      bytes_ = stream_.data();
      stream_.Skip(starts_[count]);
      return count;
    }

    Stream stream_;
    uint64_t to_skip_ = 0;
    const uint8_t* bytes_ = nullptr;
    std::array<uint16_t, 1 + kBatchRows + kOutputSlack> starts_;
  };

  void ReadValues(Selection values, Target target) override {
    const size_t extent = Extent(values);
    const uint32_t* scales = scales_.Next(extent);
    // A chunk can end within the batch, so it may come in pieces.
    for (size_t first = 0, done = 0; first < extent;) {
      const size_t found = digits_.Next(extent - first);
      const Target rest{target.vector, target.first + done};
      if (values.offsets == nullptr) {
        Decode(digits_.starts(), scales + first, found, rest);
        done += found;
      } else {
        const uint32_t* offsets = values.offsets + done;
        const size_t count =
            std::lower_bound(offsets, values.offsets + values.count, first + found) - offsets;
        for (size_t i = 0; i < count; ++i) {
          selected_starts_[i] = digits_.starts()[offsets[i] - first];
          selected_scales_[i] = scales[offsets[i]];
        }
        Decode(selected_starts_.data(), selected_scales_.data(), count, rest);
        done += count;
      }
      first += found;
    }
  }

  void SkipValues(uint64_t count) override {
    digits_.Skip(count);
    scales_.Skip(count);
  }

  void Decode(const uint16_t* starts, const uint32_t* scales, size_t count, Target target) {
    const bool are_short = DecodeShortVarints(digits_.bytes(), starts, count, unscaled_.data());
    if (are_short && RaiseScales(unscaled_.data(), scales, count,
                                 std::min(precision_, Type::kMaxShortPrecision), scale_)) {
      if (precision_ <= Type::kMaxShortPrecision) {
        std::copy_n(unscaled_.data(), count, target.Data<int64_t>());
      } else {
        std::transform(unscaled_.data(), &unscaled_[count], target.Data<duckdb::hugeint_t>(),
                       [](int64_t value) { return ToHuge(value); });
      }
      return;
    }
    for (size_t i = 0; i < count; ++i) {
      std::optional<Int128> value =
          are_short ? unscaled_[i] : DecodeLongVarint(digits_.bytes() + starts[i]);
      if (value) value = Rescale(*value, static_cast<int32_t>(scales[i]), precision_, scale_);
      // As in Hive, a value that does not fit the type is NULL.
      if (!value) duckdb::FlatVector::SetNull(target.vector, target.first + i, true);
      if (precision_ <= Type::kMaxShortPrecision) {
        target.Data<int64_t>()[i] = static_cast<int64_t>(value.value_or(0));
      } else {
        target.Data<duckdb::hugeint_t>()[i] = ToHuge(value.value_or(0));
      }
    }
  }

  int precision_;
  int scale_;
  Varints digits_;
  IntegerDecoder<uint32_t> scales_;
  std::array<uint16_t, kBatchRows> selected_starts_;
  std::array<uint32_t, kBatchRows + kOutputSlack> selected_scales_;
  alignas(64) std::array<int64_t, kBatchRows + kOutputSlack> unscaled_;
};

}  // namespace

std::unique_ptr<ColumnReader> MakeDecimalReader(Stripe& stripe, uint32_t column, const Type& type) {
  return std::make_unique<DecimalReader>(stripe, column, type);
}

}  // namespace skep::orc_format
