#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

// Which folders of a transactional table or partition a snapshot reads. No I/O happens here.
namespace skep::acid {

// The state of a sequence of ids at one moment. By default every id has committed.
struct ValidIds {
  int64_t high_water_mark = std::numeric_limits<int64_t>::max();
  std::set<int64_t> open;
  std::set<int64_t> aborted;

  bool IsCommitted(int64_t id) const { return AllCommitted(id, id); }
  // Both ends count.
  bool AllCommitted(int64_t first, int64_t last) const;
  bool AnyCommitted(int64_t first, int64_t last) const;
};

struct Visibility {
  ValidIds writes;        // the table's write ids
  ValidIds transactions;  // the warehouse's, for the folders of compactions
};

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

struct FolderChoice {
  // Original files, from before the table was transactional, count only when there is none.
  std::optional<Folder> base;
  // Of both kinds, oldest first.
  std::vector<Folder> deltas;
};

// Follows AcidUtils.getAcidState. Throws kFileNotFound if compaction has replaced history that the
// snapshot needs.
FolderChoice ChooseFolders(std::vector<Folder> folders, const Visibility& visibility);

// The number in bucket_00003, bucket_00003_1, 000003_0 or 000003_0_copy_1.
std::optional<int32_t> BucketOfFile(std::string_view name);

// The `bucket` column's value (BucketCodec.V1).
constexpr int32_t PackBucket(int32_t bucket, int32_t statement) {
  return 1 << 29 | bucket << 16 | statement;
}

}  // namespace skep::acid
