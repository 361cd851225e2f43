#include "types/hash.h"

#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <string>

#include "types/calendar.h"
#include "types/decimal.h"

namespace skep {
namespace {

using enum TypeKind;

int32_t FoldHalves(int64_t value) { return static_cast<int32_t>(value ^ (value >> 32)); }

int32_t HashBytes(std::string_view bytes, int32_t start) {
  for (const char byte : bytes) start = CombineHashes(start, static_cast<signed char>(byte));
  return start;
}

// Java has one bit pattern for all NaNs.
template <typename Bits, typename Real>
Bits BitsOf(Real value) {
  return std::bit_cast<Bits>(std::isnan(value) ? std::numeric_limits<Real>::quiet_NaN() : value);
}

// BigDecimal.hashCode of the value without trailing zeros.
int32_t HashDecimal(Int128 unscaled, int scale) {
  const Decimal value = WithoutTrailingZeros({unscaled, scale});
  int32_t hash = 0;
  for (int shift = 96; shift >= 0; shift -= 32) {
    hash = CombineHashes(hash, static_cast<int32_t>(Magnitude(value.unscaled) >> shift));
  }
  return CombineHashes(unscaled < 0 ? static_cast<int32_t>(-int64_t{hash}) : hash, value.scale);
}

// HiveIntervalDayTime.hashCode, by way of HashCodeBuilder.
int32_t HashDayTimeInterval(Int128 nanos) {
  const int64_t seconds = FoldHalves(static_cast<int64_t>(nanos / kNanosPerSecond));
  return static_cast<int32_t>((17 * 37 + seconds) * 37 + nanos % kNanosPerSecond);
}

int32_t JavaHash(const Value& value, const Type& type, const TimeZone& zone) {
  switch (type.kind()) {
    case kBoolean:
      return value.boolean() ? 1 : 0;
    case kBigInt:
      return FoldHalves(value.integer());
    case kFloat:
      return BitsOf<int32_t>(static_cast<float>(value.real()));
    case kDouble:
      return FoldHalves(BitsOf<int64_t>(value.real()));
    case kDecimal:
      return HashDecimal(value.wide(), type.scale());
    case kString:
    case kVariant:
      return HashBytes(value.bytes(), 0);
    case kVarchar:
    case kChar:
    case kBinary:
      return HashBytes(value.bytes(), 1);
    case kTimestamp: {
      const auto [seconds, nanos] = SplitNanos(zone.ToInstant(value.wide()), kNanosPerSecond);
      return FoldHalves(seconds << 30 | nanos);
    }
    case kInstant: {
      const auto [seconds, nanos] = SplitNanos(value.wide(), kNanosPerSecond);
      return static_cast<int32_t>(FoldHalves(seconds) + 51 * nanos);
    }
    case kDayTimeInterval:
      return HashDayTimeInterval(value.wide());
    default:
      return static_cast<int32_t>(value.integer());
  }
}

std::string BigEndian(Int128 value, int bytes) {
  std::string out;
  for (int i = bytes - 1; i >= 0; --i) out += static_cast<char>(value >> (8 * i));
  return out;
}

// How many bytes hold `value` when `spare_bits` of them are not to be used.
int BytesNeeded(Int128 value, int spare_bits) {
  int bytes = 1;
  while (bytes < 16 && value >> (8 * bytes - spare_bits) != (value < 0 ? -1 : 0)) ++bytes;
  return bytes;
}

// Hadoop's variable-length integer.
std::string VLong(int64_t value) {
  if (value >= -112 && value <= 127) return BigEndian(value, 1);
  const int64_t magnitude = value < 0 ? ~value : value;
  const int bytes = BytesNeeded(magnitude, 0);
  return BigEndian((value < 0 ? -120 : -112) - bytes, 1) + BigEndian(magnitude, bytes);
}

// The serial form of TimestampWritableV2, whose fraction has its digits reversed.
std::string TimestampBytes(Int128 timestamp) {
  const auto [seconds, nanos] = SplitNanos(timestamp, kNanosPerSecond);
  int64_t reversed = 0;
  for (int64_t unit = 1; unit < kNanosPerSecond; unit *= 10) {
    reversed = reversed * 10 + nanos / unit % 10;
  }
  const bool is_long = seconds < 0 || seconds > INT32_MAX;
  if (!is_long && reversed == 0) return BigEndian(seconds, 4);
  const std::string head = BigEndian(seconds | int64_t{1} << 31, 4);
  return is_long ? head + VLong(-reversed - 1) + VLong(seconds >> 31) : head + VLong(reversed);
}

int32_t MurmurOfInteger(Int128 value, int bytes) { return HiveMurmur3(BigEndian(value, bytes)); }

int32_t MurmurHash(const Value& value, const Type& type, const TimeZone& zone) {
  switch (type.kind()) {
    case kBoolean:
    case kTinyInt:
      return JavaHash(value, type, zone);
    case kSmallInt:
      return MurmurOfInteger(value.integer(), 2);
    case kBigInt:
      return MurmurOfInteger(value.integer(), 8);
    // Hive passes the bit pattern to putFloat and putDouble, which convert it as a number.
    case kFloat:
      return MurmurOfInteger(BitsOf<int32_t>(static_cast<float>(JavaHash(value, type, zone))), 4);
    case kDouble:
      return MurmurOfInteger(BitsOf<int64_t>(static_cast<double>(BitsOf<int64_t>(value.real()))),
                             8);
    case kDecimal: {
      const Int128 unscaled = WithoutTrailingZeros({value.wide(), type.scale()}).unscaled;
      return MurmurOfInteger(unscaled, BytesNeeded(unscaled, 1));
    }
    case kString:
    case kVarchar:
    case kChar:
    case kBinary:
    case kVariant:
      return HiveMurmur3(value.bytes());
    case kTimestamp:
    case kInstant:
      return HiveMurmur3(TimestampBytes(value.wide()));
    default:
      return MurmurOfInteger(JavaHash(value, type, zone), 4);
  }
}

int32_t HashNested(const Row& items, const Type& type, HashVersion version, const TimeZone& zone) {
  if (type.Is(kUnion)) {
    return HashValue(items[1], type.child(static_cast<size_t>(items[0].integer())), version, zone);
  }
  int32_t hash = 0;
  for (size_t i = 0; i < items.size(); ++i) {
    if (type.Is(kMap)) {
      // Both versions hash a map's values in the first one's way.
      const Row& entry = items[i].items();
      hash = static_cast<int32_t>(int64_t{hash} +
                                  (HashValue(entry[0], type.child(0), version, zone) ^
                                   HashValue(entry[1], type.child(1), HashVersion::kJava, zone)));
    } else {
      const Type& item_type = type.child(type.Is(kArray) ? 0 : i);
      hash = CombineHashes(hash, HashValue(items[i], item_type, version, zone));
    }
  }
  return hash;
}

uint32_t Scramble(uint32_t block) { return std::rotl(block * 0xCC9E2D51U, 15) * 0x1B873593U; }

}  // namespace

int32_t HiveMurmur3(std::string_view bytes) {
  uint32_t hash = 104'729;
  size_t at = 0;
  for (; at + 4 <= bytes.size(); at += 4) {
    uint32_t block = 0;
    std::memcpy(&block, bytes.data() + at, 4);
    hash = std::rotl(hash ^ Scramble(block), 13) * 5 + 0xE6546B64U;
  }
  uint32_t tail = 0;
  for (int shift = 0; at < bytes.size(); ++at, shift += 8) {
    tail ^= static_cast<uint32_t>(static_cast<signed char>(bytes[at])) << shift;
  }
  hash ^= Scramble(tail) ^ static_cast<uint32_t>(bytes.size());
  hash = (hash ^ hash >> 16) * 0x85EBCA6BU;
  hash = (hash ^ hash >> 13) * 0xC2B2AE35U;
  return static_cast<int32_t>(hash ^ hash >> 16);
}

int32_t HashValue(const Value& value, const Type& type, HashVersion version, const TimeZone& zone) {
  if (value.IsNull()) return 0;
  if (type.IsNested()) return HashNested(value.items(), type, version, zone);
  return version == HashVersion::kJava ? JavaHash(value, type, zone)
                                       : MurmurHash(value, type, zone);
}

int32_t HashRow(std::span<const Value> values, std::span<const Type> types, HashVersion version,
                const TimeZone& zone) {
  int32_t hash = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    hash = CombineHashes(hash, HashValue(values[i], types[i], version, zone));
  }
  return hash;
}

}  // namespace skep
