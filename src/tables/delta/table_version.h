#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "common/settings.h"
#include "tables/delta/log_listing.h"
#include "tables/delta/log_replay.h"
#include "tables/delta/table_schema.h"
#include "tables/snapshot.h"

namespace skep::delta {

class CheckpointFile;
class FileBlock;

// A file of the log, parsed. Versions that have it in common share it.
struct LogFile {
  FileStatus status;
  size_t fingerprint = 0;  // of its first bytes
  // Of a Parquet checkpoint, only the protocol, the metadata and the sidecars.
  Actions actions;
  // The Parquet files that list a checkpoint's data files: the file itself, and its sidecars.
  std::vector<std::shared_ptr<const CheckpointFile>> listings;
};

// One version of a table, as its log has it. It never changes, and is safe on any thread.
struct TableVersion {
  std::string root;
  int64_t number = -1;  // a table that is about to be created has none
  int64_t checkpoint_number = -1;
  FileStatus newest_file;  // the version's commit, or its checkpoint if only that is left
  Protocol protocol;
  Metadata metadata;
  TableSchema schema;
  std::vector<std::shared_ptr<const LogFile>> log_files;  // oldest first
  std::vector<std::shared_ptr<const CheckpointFile>> listings;
  Replay replay;                                   // of the actions that came as JSON
  std::vector<std::shared_ptr<FileBlock>> blocks;  // of the replay's files
};

// Whether two looks at a path saw the same file.
bool IsSameFile(const FileStatus& left, const FileStatus& right);

bool HasLog(std::string_view folder);
// Throws unless `root` is the root of a Delta table.
LogListing ListLog(std::string_view root);

// Lists the log, and parses those of its files that the process has not parsed for an earlier call.
std::shared_ptr<const TableVersion> LoadVersion(const std::string& root, const Settings& settings,
                                                const TimeTravel& as_of = {});

enum class FileState : uint8_t { kLive, kRemoved };
using FileVisitor = std::function<void(FileAction file)>;
using PathTest = std::function<bool(const std::string& path)>;

// Visits the whole actions of the version's files or tombstones; with `wanted`, of only some.
void ForEachFile(const TableVersion& version, FileState state, const FileVisitor& visit,
                 const PathTest& wanted = {});

struct ApplicationState {
  std::map<std::string, Txn> txns;
  std::map<std::string, DomainMetadata> domains;  // without the removed ones
};

ApplicationState ReadApplicationState(const TableVersion& version);

// The commits that are still in the log, and their times. Safe on any thread.
class History {
 public:
  struct Commit {
    int64_t millis = 0;
    Actions actions;
  };

  // The latest version says where the commits' times are kept. Later commits are left out.
  explicit History(const TableVersion& latest);

  const LogListing& listing() const { return listing_; }
  // Oldest first, with their files' times.
  const std::map<int64_t, int64_t>& file_times() const { return file_times_; }
  // Throws if the commit has been cleaned from the log.
  Commit Read(int64_t version) const;
  // The last version that was committed no later than `millis`.
  std::optional<int64_t> VersionAt(int64_t millis) const;

 private:
  std::string root_;
  int64_t latest_;
  LogListing listing_;
  std::optional<InCommitTimes> in_commit_;
  std::map<int64_t, int64_t> file_times_;
};

}  // namespace skep::delta
