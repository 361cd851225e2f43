#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/valid_ids.h"

// Which folders of a transactional table or partition a snapshot reads. No I/O happens here.
namespace skep::acid {

inline constexpr int32_t kMaxBucket = 4095;
inline constexpr int32_t kMaxStatement = 4095;

struct Folder {
  enum class Kind : uint8_t { kBase, kDelta, kDeleteDelta };

  std::string name;
  Kind kind = Kind::kBase;
  int64_t first_write = 0;  // a base's own id is both
  int64_t last_write = 0;
  std::optional<int64_t> statement;
  // The transaction of the compaction that wrote it, from the suffix _v.
  std::optional<int64_t> compaction;
};

// Nullopt for a name that is not base_W, delta_MIN_MAX[_S] or delete_delta_MIN_MAX[_S], each with
// an optional _vT.
std::optional<Folder> ParseFolder(std::string_view name);

// As Hive writes it; `folder.name` is not used.
std::string FolderName(const Folder& folder);

// Whether a folder that no catalog calls transactional is Hive's by its name, and is not a user's
// base_1 or base_20240101.
bool IsWrittenLikeFolder(std::string_view name);

struct FolderChoice {
  // Original files, from before the table was transactional, count only when there is none.
  std::optional<Folder> base;
  // Of both kinds, oldest first.
  std::vector<Folder> deltas;
};

// Follows AcidUtils.getAcidState. Throws kFileNotFound if compaction has replaced history that the
// snapshot needs.
FolderChoice ChooseFolders(std::vector<Folder> folders, const Visibility& visibility);

// Whether nobody can need the folder again, unless it is chosen for the oldest snapshot in use.
bool IsSettled(const Folder& folder, const Visibility& oldest);
// Whether all that it holds has been aborted.
bool IsAborted(const Folder& folder, const Visibility& visibility);

std::string BucketFileName(int32_t bucket);
// The number in bucket_00003, bucket_00003_1, 000003_0 or 000003_0_copy_1.
std::optional<int32_t> BucketOfFile(std::string_view name);

// The `bucket` column's value (BucketCodec.V1).
constexpr int32_t PackBucket(int32_t bucket, int32_t statement) {
  return 1 << 29 | bucket << 16 | statement;
}

// Version 0 of the value is the bare number.
constexpr int32_t UnpackBucket(int32_t packed) {
  return packed >> 29 == 0 ? packed : packed >> 16 & kMaxBucket;
}

}  // namespace skep::acid
