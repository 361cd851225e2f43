#include "formats/parquet/hybrid_decoder.h"

#include <algorithm>
#include <array>
#include <limits>

#include "formats/parquet/bit_unpacking.h"
#include "formats/parquet/prefetch.h"

namespace skep::parquet_format {

HybridDecoder::HybridDecoder(std::string_view bytes, unsigned width) : rest_(bytes), width_(width) {
  if (width > 32) ThrowCorrupt("packed numbers are wider than 32 bits");
  if (width == 0) *this = Repeated(0);
}

HybridDecoder HybridDecoder::Packed(std::string_view bytes, unsigned width) {
  HybridDecoder decoder;
  decoder.width_ = width;
  decoder.packed_ = bytes.data();
  decoder.length_ = bytes.size() * 8 / width;
  return decoder;
}

HybridDecoder HybridDecoder::Repeated(uint32_t value) {
  HybridDecoder decoder;
  decoder.repeated_ = value;
  decoder.length_ = std::numeric_limits<size_t>::max();
  return decoder;
}

[[gnu::always_inline]] inline void HybridDecoder::NextRun() {
  const std::optional<uint64_t> header = TakeVarint(rest_);
  if (!header || *header > std::numeric_limits<uint32_t>::max()) {
    ThrowCorrupt("a page has fewer levels or indexes than values");
  }
  position_ = 0;
  length_ = *header >> 1;
  if ((*header & 1) == 0) {
    packed_ = nullptr;
    repeated_ = UnpackOne(TakeBytes(rest_, (width_ + 7) / 8).data(), width_, 0);
    return;
  }
  packed_ = rest_.data();
  if (length_ * width_ <= rest_.size()) {
    rest_.remove_prefix(length_ * width_);
    length_ *= 8;
  } else {  // some writers do not pad the last group
    length_ = rest_.size() * 8 / width_;
    rest_ = {};
  }
}

std::optional<uint32_t> HybridDecoder::SkipRepeated(size_t count) {
  if (position_ == length_) NextRun();
  if (packed_ != nullptr || length_ - position_ < count) return std::nullopt;
  position_ += count;
  return repeated_;
}

void HybridDecoder::Skip(size_t count) {
  while (count > length_ - position_) {
    count -= length_ - position_;
    NextRun();
  }
  position_ += count;
}

template <typename T>
void HybridDecoder::ReadAll(size_t count, T* out) {
  while (count > 0) {
    if (position_ == length_) NextRun();
    const size_t taken = std::min(count, length_ - position_);
    const unsigned width = width_;
    const size_t first = position_;
    if (const char* packed = packed_; packed != nullptr) {
      const size_t head = std::min(taken, -first % 8);
      for (size_t i = 0; i < head; ++i)
        out[i] = static_cast<T>(UnpackOne(packed, width, first + i));
      UnpackGroups(packed + (first + head) / 8 * width, width, (taken - head + 7) / 8, out + head);
    } else {
      const auto value = static_cast<T>(repeated_);
      for (size_t i = 0; i < taken; i += kSlack) std::fill_n(out + i, kSlack, value);
    }
    position_ = first + taken;
    out += taken;
    count -= taken;
  }
}

void HybridDecoder::Read(size_t count, uint8_t* out) { ReadAll(count, out); }

void HybridDecoder::FindZeros(size_t count, uint64_t* zeros) {
  constexpr size_t kMostAtOnce = 56;
  std::fill_n(zeros, (count / 64) + 2, 0);
  size_t done = 0;
  const auto append = [&](uint64_t bits, size_t size) {
    bits &= (uint64_t{1} << (size % 64)) - 1;
    zeros[done / 64] |= bits << (done % 64);
    zeros[(done / 64) + 1] = bits >> 1 >> (63 - (done % 64));
    done += size;
  };
  while (done < count) {
    if (position_ == length_) {
      // Scattered NULLs make short runs of both kinds, which no branch could tell apart quickly.
      const char* next = rest_.data();
      for (const char* const end = next + rest_.size(); end - next > 8;) {
        const auto header = static_cast<uint8_t>(*next);
        const uint64_t is_packed = -uint64_t{header & 1U};
        const auto word = Load<uint64_t>(next + 1);
        const size_t size = size_t{header} >> 1 << (3 & is_packed);
        if (header >= 0x80 || size > 63 || size > count - done) break;
        append((~word & is_packed) | (((word & 1) - 1) & ~is_packed), size);
        next += 2 + (((header >> 1) - 1) & is_packed);
      }
      rest_.remove_prefix(next - rest_.data());
      if (done == count) return;
      NextRun();
    }
    size_t taken = std::min(count - done, length_ - position_);
    if (packed_ == nullptr && repeated_ != 0) {
      done += taken;
    } else {
      taken = std::min(taken, kMostAtOnce);
      append(packed_ == nullptr ? ~uint64_t{0}
                                : ~Load<uint64_t>(packed_ + (position_ / 8)) >> (position_ % 8),
             taken);
    }
    position_ += taken;
  }
}

void HybridDecoder::Read(const Picks& picks, uint32_t* out) {
  if (picks.Span() <= 3 * picks.count) {
    Prefetch(packed_ != nullptr ? packed_ + (position_ * width_ / 8) : rest_.data(),
             picks.Span() * width_ / 8);
  }
  if (picks.offsets == nullptr) {
    ReadAll(picks.count, out);
    return;
  }
  // Whole groups unpack several times as fast as single numbers.
  constexpr size_t kDenseShare = 3;
  std::array<uint32_t, 2048 + kSlack> all;
  if (const size_t span = picks.Span();
      span <= kDenseShare * picks.count && span + kSlack <= all.size()) {
    ReadAll(span, all.data());
    if (2 * span <= 3 * picks.count) return PickNumbers(all.data(), picks, out);
    picks.ForEach([&](size_t i, size_t position) { out[i] = all[position]; });
    return;
  }
  const uint32_t* offset = picks.offsets;
  const uint32_t* const end = offset + picks.count;
  // Adding it to an offset gives a position in the current run, modulo 2^64.
  size_t shift = position_ - picks.base;
  while (offset != end) {
    while (*offset + shift >= length_) {
      shift -= length_;
      NextRun();
    }
    const size_t length = length_;
    const unsigned width = width_;
    if (const char* packed = packed_; packed != nullptr) {
      for (; offset != end && *offset + shift < length; ++offset) {
        *out++ = UnpackOne(packed, width, *offset + shift);
      }
    } else {
      for (const uint32_t value = repeated_; offset != end && *offset + shift < length; ++offset) {
        *out++ = value;
      }
    }
  }
  position_ = end[-1] + shift + 1;
}

}  // namespace skep::parquet_format
