#include "cluster/stages.h"

#include <fmt/ranges.h>

#include "cluster/slot.h"

namespace skep::cluster {
namespace {

std::string Heading(const StagedPlan& plan, size_t number) {
  const Stage& stage = plan.stages[number];
  if (stage.tasks == 0) return fmt::format("Stage {}: on the coordinator", number + 1);
  std::string output = stage.output == Stage::Output::kWritten ? "writing files" : "gathered";
  if (stage.output == Stage::Output::kShuffled) {
    std::vector<std::string> keys;
    for (const size_t key : stage.partitioning.keys) keys.push_back(stage.plan->columns[key].name);
    output = keys.empty() ? "shuffled"
                          : fmt::format("shuffled by {}{}",
                                        stage.partitioning.buckets ? "the bucket of " : "",
                                        fmt::join(keys, ", "));
  }
  return fmt::format("Stage {}: {} {}, {}", number + 1, stage.tasks,
                     stage.tasks == 1 ? "task" : "tasks", output);
}

std::string_view Manner(const StagedPlan& plan, const Source& source) {
  if (source.stage) {
    return plan.stages[*source.stage].output == Stage::Output::kShuffled ? "one partition"
                                                                         : "broadcast";
  }
  if (!source.is_divided) return "all files";
  return source.buckets > 0 ? "a share of the buckets" : "a share of the files";
}

}  // namespace

std::vector<std::string> Describe(const StagedPlan& plan) {
  std::vector<std::string> lines;
  for (size_t number = 0; number < plan.stages.size(); ++number) {
    const Stage& stage = plan.stages[number];
    lines.push_back(Heading(plan, number));
    const NodePtr labelled = EditScans(stage.plan, [&](size_t slot, plan::Scan& scan) {
      if (stage.tasks > 0) scan.table += fmt::format(": {}", Manner(plan, plan.sources[slot]));
    });
    for (const std::string& line : plan::Describe(*labelled)) lines.push_back("  " + line);
  }
  return lines;
}

}  // namespace skep::cluster
