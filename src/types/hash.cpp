#include "types/hash.h"

#include <string>

#include "types/calendar.h"
#include "types/decimal.h"
#include "types/hash_rules.h"

namespace skep {
namespace {

using enum TypeKind;

using hash_rules::FoldHalves;

// HiveIntervalDayTime.hashCode, by way of HashCodeBuilder.
int32_t HashDayTimeInterval(Int128 nanos) {
  const int64_t seconds = FoldHalves(static_cast<int64_t>(nanos / kNanosPerSecond));
  return static_cast<int32_t>((17 * 37 + seconds) * 37 + nanos % kNanosPerSecond);
}

int32_t JavaOfWide(Int128 value, const Type& type, const TimeZone& zone) {
  if (type.Is(kDecimal)) return hash_rules::JavaOfDecimal(value, type.scale());
  if (type.Is(kDayTimeInterval)) return HashDayTimeInterval(value);
  if (type.Is(kTimestamp)) {
    const auto [seconds, nanos] =
        SplitNanos(zone.ToInstant(ProlepticToHybridNanos(value)), kNanosPerSecond);
    return FoldHalves(seconds << 30 | nanos);
  }
  const auto [seconds, nanos] = SplitNanos(value, kNanosPerSecond);
  return static_cast<int32_t>(FoldHalves(seconds) + 51 * nanos);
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

int32_t MurmurOfWide(Int128 value, const Type& type) {
  if (type.Is(kDayTimeInterval)) return hash_rules::MurmurOfInteger(HashDayTimeInterval(value));
  if (!type.Is(kDecimal)) return HiveMurmur3(TimestampBytes(value));
  const Int128 unscaled = WithoutTrailingZeros({value, type.scale()}).unscaled;
  return HiveMurmur3(BigEndian(unscaled, BytesNeeded(unscaled, 1)));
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

}  // namespace

int32_t hash_rules::OfWide(Int128 value, const Type& type, HashVersion version,
                           const TimeZone& zone) {
  return version == HashVersion::kJava ? JavaOfWide(value, type, zone) : MurmurOfWide(value, type);
}

int32_t HiveMurmur3(std::string_view bytes) { return hash_rules::MurmurOfBytes(bytes); }

int32_t HashValue(const Value& value, const Type& type, HashVersion version, const TimeZone& zone) {
  if (value.IsNull()) return 0;
  if (type.IsNested()) return HashNested(value.items(), type, version, zone);
  return hash_rules::WithHashRule(type, version, zone, [&]<typename T>(T /*tag*/, auto rule) {
    if constexpr (std::is_same_v<T, bool>) {
      return rule(value.boolean());
    } else if constexpr (std::is_same_v<T, int64_t>) {
      return rule(value.integer());
    } else if constexpr (std::is_same_v<T, Int128>) {
      return rule(value.wide());
    } else if constexpr (std::is_same_v<T, double>) {
      return rule(value.real());
    } else {
      return rule(value.bytes());
    }
  });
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
