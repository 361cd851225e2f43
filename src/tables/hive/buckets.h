#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <string_view>
#include <vector>

#include "tables/snapshot.h"
#include "types/hash.h"

// Which files hold which buckets. A table's definition is only a claim about its files: ALTER TABLE
// rewrites none, and a LOCATION or LOAD DATA can bring any.
namespace skep {

// How the files of one partition divide its rows.
struct Bucketing {
  std::vector<size_t> columns;  // positions in the snapshot's schema
  std::vector<Type> types;
  int32_t count = 1;
  HashVersion version = HashVersion::kMurmur;
  // Whether Skep wrote these very files in this way. If not, the scan checks a file's keys
  // before it relies on the file's name.
  bool certain = false;

  int32_t BucketOfKey(std::span<const Value> key) const;
  // The buckets of the rows that can pass the predicates, one per column of the snapshot. Nothing
  // if that could be any.
  std::optional<std::set<int32_t>> Matching(std::span<const Predicate> predicates) const;

  bool operator==(const Bucketing&) const = default;
};

HashVersion BucketingVersion(const Table& table);

// The number in a name such as 000003_0, 000003_0_copy_1.gz or bucket_00003_0.
std::optional<int32_t> BucketInName(std::string_view name);

// Sets Split::bucketing and Split::bucket in those of a partition's splits for which that is safe;
// the scan does the pruning. A table with no partition columns passes its own storage and
// parameters. `splits` must be all of the partition's.
void AssignBuckets(const Table& table, const Partition& partition, std::span<Split> splits);

// The parameter in which a write records how it hashed a partition's files.
inline constexpr std::string_view kWrittenBuckets = "skep.written.buckets";

// Whether all of a partition's files are known to be hashed as a write would hash them now.
bool HasCertainBuckets(const Table& table, const Partition& partition,
                       std::span<const FileStatus> files);
// Records that they are.
void RecordBuckets(const Table& table, Partition& partition, std::span<const FileStatus> files);
// Records that they were written under another definition, until they are overwritten.
void DistrustBuckets(Properties& parameters);

}  // namespace skep
