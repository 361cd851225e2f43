#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "types/time_zone.h"
#include "types/type.h"
#include "types/value.h"

// Hive's hashes, bit for bit (ObjectInspectorUtils). They decide which bucket holds a row.
namespace skep {

// A table's `bucketing_version`.
enum class HashVersion : uint8_t {
  kJava = 1,    // hash()
  kMurmur = 2,  // murmur_hash()
};

// Hive's variant of 32-bit Murmur3, which sign-extends the last one to three bytes.
int32_t HiveMurmur3(std::string_view bytes);

// NULL hashes to 0. Version 1 of a TIMESTAMP depends on `zone`, as it does on that of Hive's JVM.
int32_t HashValue(const Value& value, const Type& type, HashVersion version,
                  const TimeZone& zone = {});

// Adds one more column's hash to that of the columns before it, which starts at 0.
constexpr int32_t CombineHashes(int32_t so_far, int32_t next) {
  return static_cast<int32_t>(31U * static_cast<uint32_t>(so_far) + static_cast<uint32_t>(next));
}

int32_t HashRow(std::span<const Value> values, std::span<const Type> types, HashVersion version,
                const TimeZone& zone = {});

constexpr int32_t BucketOf(int32_t hash, int32_t buckets) { return (hash & INT32_MAX) % buckets; }

}  // namespace skep
