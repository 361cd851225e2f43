#pragma once

#include <functional>
#include <memory>

#include "common/settings.h"
#include "tables/acid/folders.h"
#include "tables/hive/staging.h"
#include "tables/shared_write.h"
#include "vector/chunk_writer.h"

namespace skep {

// In a full ACID table a task's number is part of its rows' identities, and has only so many bits.
inline constexpr size_t kMostWritingTasks = acid::kMaxBucket + 1;

// The files that one attempt of a task stages for a SharedWrite: one for each partition and bucket.
class TaskFiles {
 public:
  // The order and the settings must outlive the result.
  static std::unique_ptr<TaskFiles> Begin(const WriteOrder& order, size_t task,
                                          const Settings& settings);

  virtual ~TaskFiles() = default;
  // It takes what the write's own writers would, from any thread. Finish closes it.
  virtual ChunkWriter& writer() = 0;
  // As StagedWrite::Prepare. The files then outlast this object.
  virtual TaskReport Finish(const std::function<void()>& check) = 0;
};

// A folder for one attempt.
std::string NewAttemptFolder(const std::string& folder, size_t task);

// Lets a staged file outlast its Staging. Returns `path`, or in an object store the one it has.
std::string KeepAt(const StagedFile& file, const std::string& path);

// For those who ask for a writer on each thread. Closing it does nothing.
std::unique_ptr<ChunkWriter> Borrow(ChunkWriter& writer);

}  // namespace skep
