#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "common/settings.h"
#include "interchange/batch_bytes.h"
#include "tables/shared_write.h"
#include "types/hash.h"
#include "vector/chunk_writer.h"

// What tasks send each other: blocks of bytes, each an Arrow batch or a task's ending, which say
// where they come from. They may arrive in any order.
namespace skep::cluster {

// Which of a stage's partitions gets a row.
struct Partitioning {
  struct Buckets {
    HashVersion version = HashVersion::kMurmur;
    int32_t count = 1;
  };

  size_t partitions = 1;
  std::vector<size_t> keys;  // positions; with none, a task's rows all go to one partition
  // If set, rows go by the bucket that a table would put them in.
  std::optional<Buckets> buckets;
};

// A task that is run again may give other rows, if its stage is not repeatable. Spark may then hand
// some readers the old rows and others the new, so each result says which attempts it came from.
struct Origins {
  // By stage that is not repeatable: the sum of the random numbers of its tasks' attempts.
  std::map<size_t, uint64_t> attempts;
  bool are_mixed = false;
};

struct Ending {
  bool is_repeatable = true;
  Origins origins;
  std::optional<std::string> warning;
  int64_t rows_written = 0;
  std::optional<TaskReport> files;
  std::string compacted;
};

using BlockSink = std::function<void(size_t partition, std::string block)>;

// The blocks of one attempt of one task. It calls the sink on one thread at a time.
class Outbox {
 public:
  Outbox(size_t stage, size_t task, BlockSink sink);

  // One for each thread.
  std::unique_ptr<ChunkWriter> NewWriter(const Schema& columns, const Partitioning& partitioning);
  void Send(size_t partition, const arrow::RecordBatch& batch);
  void Send(size_t partition, const Ending& ending);

 private:
  class Writer;

  void Send(size_t partition, std::string content, bool is_ending);

  size_t stage_;
  size_t task_;
  uint64_t attempt_;
  BlockSink sink_;
  std::mutex mutex_;
  size_t sent_ = 0;
};

// The blocks that a task or the coordinator receives. What outgrows memory waits on disk.
class Inbox {
 public:
  explicit Inbox(const Settings& settings);

  // Rows of a stage, and the endings of so many of its tasks.
  void Expect(size_t stage, const Schema& columns, size_t endings = 0);
  void Add(std::string block);

  // The rest is for when all have come. The batches are in the order of their tasks.
  ArrowBatches Take(size_t stage);
  // Throws if a task has not been heard from, so that no answer can lack its rows. Take calls it.
  void RequireEndings(size_t stage) const;
  const Origins& origins() const { return origins_; }
  const std::optional<std::string>& warning() const { return warning_; }
  // By stage and task.
  const std::map<std::pair<size_t, size_t>, Ending>& endings() const { return endings_; }

 private:
  struct Input {
    std::shared_ptr<arrow::Schema> schema;
    BatchSpool spool;
    size_t endings_due = 0;
    std::vector<std::pair<size_t, size_t>> places;  // each batch's task, and its number there
  };

  std::string spill_folder_;
  int64_t bytes_in_memory_;
  std::map<size_t, Input> inputs_;
  std::map<std::pair<size_t, size_t>, uint64_t> attempts_;
  std::map<std::pair<size_t, size_t>, Ending> endings_;
  Origins origins_;
  std::optional<std::string> warning_;
};

}  // namespace skep::cluster
