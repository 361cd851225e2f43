#pragma once

#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include "tables/snapshot.h"
#include "types/hash.h"

// What a plan::Scan yields, and which part of its table.
namespace skep::plan {

// They follow the snapshot's columns in this order. The last is there if the snapshot has row ids.
enum class VirtualColumn : uint8_t { kFileName, kByteOffset, kRowId };

Schema ScanColumns(const Snapshot& snapshot);

// A filter above the scan keeps only the rows whose hash falls in this bucket, so the scan may
// leave out files that have none.
struct BucketSample {
  std::vector<size_t> columns;
  HashVersion version = HashVersion::kMurmur;
  int32_t bucket = 0;  // from 0
  int32_t buckets = 1;
};

// A run of the files of the partitions that the query wants, of which the last may be cut short.
struct SizeSample {
  std::optional<double> percent;  // of their bytes; or else
  int64_t bytes = 0;
  size_t first_file = 0;  // modulo their number
};

struct Sample {
  std::variant<BucketSample, SizeSample> kind;
};

}  // namespace skep::plan
