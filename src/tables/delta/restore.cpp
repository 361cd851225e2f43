#include "tables/delta/restore.h"

#include <deque>

#include "common/error.h"
#include "tables/delta/deletion_vector.h"
#include "tables/delta/table_features.h"

namespace skep::delta {
namespace {

// The old definition, but with what writers keep about the table's whole life.
Metadata RestoredMetadata(const Metadata& earlier, const Metadata& present) {
  Metadata metadata = earlier;
  metadata.id = present.id;
  for (const std::string_view key : {kMaxColumnId, kInCommitVersion, kInCommitTime,
                                     std::string_view("delta.enableInCommitTimestamps")}) {
    metadata.configuration.erase(std::string(key));
    if (const auto value = Lookup(present.configuration, key))
      metadata.configuration.emplace(key, *value);
  }
  return metadata;
}

void RequireFiles(const std::vector<FileAction>& files, const TableVersion& earlier) {
  for (const FileAction& file : files) {
    for (const std::string& path : PathsOf(earlier.root, file)) {
      if (FileSystem::For(path).Stat(path)) continue;
      throw Error(ErrorCode::kFileNotFound,
                  "Version {} cannot be restored, because its file {} is gone", earlier.number,
                  path);
    }
  }
}

}  // namespace

std::function<void()> PrepareRestore(const TableVersion& earlier, Revision& revision) {
  const TableVersion& present = revision.base();
  if (earlier.schema.is_mapped != present.schema.is_mapped) {
    throw Error(ErrorCode::kUnsupported,
                "Version {} cannot be restored, because column mapping has been switched {} since",
                earlier.number, present.schema.is_mapped ? "on" : "off")
        .Remedy("INSERT OVERWRITE can copy its rows.");
  }
  revision.reads().whole_table = true;
  revision.Redefine(RestoredMetadata(earlier.metadata, present.metadata));
  std::deque<FileAction> wanted;
  LogicalFiles missing;
  ForEachFile(earlier, FileState::kLive,
              [&](FileAction file) { missing.insert(&wanted.emplace_back(std::move(file))); });
  ForEachFile(present, FileState::kLive, [&](FileAction file) {
    if (missing.erase(&file) == 0) revision.RemoveFile(std::move(file));
  });
  std::vector<FileAction>& added = revision.actions().added;
  for (const FileAction& file : wanted) {
    if (missing.contains(&file)) added.emplace_back(file).data_change = true;
  }
  revision.Describe("RESTORE", {{"version", std::to_string(earlier.number)}});
  revision.Count("numRestoredFiles", std::ssize(added));
  revision.Count("numRemovedFiles", std::ssize(revision.actions().removed));
  return [&added, &earlier] { RequireFiles(added, earlier); };
}

}  // namespace skep::delta
