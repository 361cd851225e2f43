#pragma once

#include <array>
#include <cstdint>

#include "formats/orc/kernels.h"
#include "formats/orc/stripe.h"
#include "vector/physical.h"

namespace skep::orc_format {

// Hands out the values of one run-length encoded stream. Skipping is lazy.
template <typename T>
class RunDecoder : public Seekable {
 public:
  // The next `count` values, at most kBatchRows, valid until the next call. kOutputSlack items
  // can be read past them.
  const T* Next(size_t count) {
    if (to_skip_ > 0 || size_ - next_ < count) Refill(count);
    next_ += count;
    return &values_[next_ - count];
  }
  void Skip(uint64_t count) { to_skip_ += count; }

  size_t PositionCount() const override { return stream_.PositionCount() + 1; }
  void Seek(std::span<const uint64_t> position) override;

 protected:
  RunDecoder(const Stripe& stripe, uint32_t column, StreamKind kind);

  // Decodes whole runs until there are at least `wanted` values or the next run is not whole in
  // `input`, and returns the count.
  virtual size_t DecodeRuns(Input& input, size_t wanted, T* out) const = 0;

 private:
  void Refill(size_t count);
  void DecodeUpTo(size_t count);

  Stream stream_;
  uint64_t to_skip_ = 0;
  size_t next_ = 0;
  size_t size_ = 0;
  alignas(64) std::array<T, kBatchRows + kMaxRunLength + kOutputSlack> values_;
};

enum class Sign : uint8_t { kUnsigned, kSigned };

// `T` is uint32_t or uint64_t; signed values come in two's complement.
template <typename T>
class IntegerDecoder final : public RunDecoder<T> {
 public:
  IntegerDecoder(const Stripe& stripe, uint32_t column, StreamKind kind, Sign sign)
      : RunDecoder<T>(stripe, column, kind),
        is_signed_(sign == Sign::kSigned),
        is_v2_(stripe.encoding(column).is_rle_v2) {}

 private:
  size_t DecodeRuns(Input& input, size_t wanted, T* out) const override;

  bool is_signed_;
  bool is_v2_;
};

// Moves past `count` lengths and returns their sum.
uint64_t SumLengths(IntegerDecoder<uint32_t>& lengths, uint64_t count);

class ByteDecoder final : public RunDecoder<uint8_t> {
 public:
  ByteDecoder(const Stripe& stripe, uint32_t column, StreamKind kind)
      : RunDecoder(stripe, column, kind) {}

 private:
  size_t DecodeRuns(Input& input, size_t wanted, uint8_t* out) const override;
};

// Bits packed into run-length encoded bytes.
class BooleanDecoder final : public Seekable {
 public:
  BooleanDecoder(const Stripe& stripe, uint32_t column, StreamKind kind);

  // As RunDecoder's; each value is 0 or 1.
  const uint8_t* Next(size_t count);
  void Skip(uint64_t count) { to_skip_ += count; }

  size_t PositionCount() const override { return bytes_.PositionCount() + 1; }
  void Seek(std::span<const uint64_t> position) override;

 private:
  ByteDecoder bytes_;
  uint64_t to_skip_ = 0;
  uint8_t last_byte_ = 0;
  size_t bits_left_ = 0;  // of `last_byte_`
  std::array<uint8_t, 16 + kBatchRows + kOutputSlack> values_;
};

}  // namespace skep::orc_format
