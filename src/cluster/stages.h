#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cluster/blocks.h"
#include "plan/node.h"
#include "tables/listed_files.h"

namespace skep::cluster {

// What fills a slot: files of a table, or the rows of an earlier stage.
struct Source {
  std::optional<size_t> stage;
  // The rest is of a table.
  ListedFiles files;
  bool is_divided = false;  // or else each task reads all
  int32_t buckets = 0;      // if set, it is divided as DivideByBuckets does
  double read_bytes = 0;    // of the columns that are used
};

// A part of a plan that runs as a whole, on the coordinator or in each of several tasks.
struct Stage {
  enum class Output : uint8_t {
    kGathered,  // on the coordinator, which reads the rows itself or sends all to each task
    kShuffled,  // to the tasks of one later stage
    kWritten,
  };

  plan::NodePtr plan;
  size_t tasks = 0;  // none on the coordinator
  Output output = Output::kGathered;
  Partitioning partitioning;
};

struct StagedPlan {
  std::vector<Source> sources;  // by slot
  // Each comes after those that it reads. The last is the coordinator's, unless it writes.
  std::vector<Stage> stages;
  std::optional<WriteOrder> write;
};

// The lines of EXPLAIN.
std::vector<std::string> Describe(const StagedPlan& plan);

}  // namespace skep::cluster
