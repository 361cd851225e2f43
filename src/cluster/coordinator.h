#pragma once

#include <map>
#include <optional>

#include "cluster/runner.h"
#include "cluster/stages.h"
#include "engine/engine.h"

namespace skep::cluster {

// Runs the stages of one plan: a job for each that is gathered or written, with the stages that
// shuffle to it, and its own stages on its own engine. Its arguments must outlive it.
class Coordinator {
 public:
  Coordinator(const StagedPlan& plan, const Settings& settings, Engine& engine, Runner& runner)
      : plan_(plan), settings_(settings), engine_(engine), runner_(runner) {}

  // If the last stage is its own: runs the others, and returns that one for the engine to run.
  plan::NodePtr RunAllButLast() { return Filled(plan_.stages.size() - 1); }
  // If the last stage writes: runs all, and returns the number of rows.
  int64_t Write(SharedWrite& write);

  // Of a field that a task could not parse.
  const std::optional<std::string>& warning() const { return warning_; }

 private:
  plan::NodePtr Filled(size_t stage);
  const ArrowBatches& RowsOf(size_t stage);
  Inbox RunJob(size_t stage);
  // Returns its position.
  size_t AddToJob(size_t number, Job& job);

  const StagedPlan& plan_;
  const Settings& settings_;
  Engine& engine_;
  Runner& runner_;
  std::map<size_t, ArrowBatches> gathered_;
  std::optional<std::string> warning_;
};

}  // namespace skep::cluster
