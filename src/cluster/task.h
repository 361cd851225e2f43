#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "cluster/blocks.h"
#include "engine/engine.h"

namespace skep::cluster {

// Files by slot, from EncodeFiles.
using SlotFiles = std::map<size_t, std::string>;

// What all tasks of a stage are told.
struct StageOrder {
  struct Input {
    size_t stage = 0;
    Schema columns;
    size_t senders = 0;  // of a shuffle
  };

  std::string Encode(const Settings& settings) const;

  size_t stage = 0;
  std::string plan;
  bool is_repeatable = true;
  SlotFiles whole_tables;
  std::map<size_t, Input> inputs;  // by slot
  // With neither, the rows go to the coordinator, in order.
  std::optional<Partitioning> shuffle;
  std::optional<WriteOrder> write;
  // If set, the tasks compact buckets, and there is no plan.
  std::optional<std::string> compaction;
};

// One attempt of one task of a stage.
class Task {
 public:
  // `share` is its own SlotFiles, and `local` is as for GetSettings.
  Task(std::string_view order, std::string_view share, size_t number, const Properties& local);

  // For each block that was shuffled or broadcast to it.
  void Receive(std::string block) { inbox_->Add(std::move(block)); }
  // To be called once.
  void Run(Engine& engine, const BlockSink& sink);

 private:
  plan::NodePtr Plan();

  Settings settings_;
  StageOrder order_;
  SlotFiles share_;
  size_t number_;
  std::unique_ptr<Inbox> inbox_;
};

}  // namespace skep::cluster
