#pragma once

#include <functional>
#include <optional>

#include "cluster/stages.h"
#include "common/settings.h"
#include "engine/survey.h"

namespace skep::cluster {

// What cutting asks of its caller, and only once a table has turned out to be large.
struct Surroundings {
  // How many tasks can run at once.
  std::function<size_t()> slots;
  // Whether other machines cannot reach the table's files.
  std::function<bool(const plan::Scan&)> is_private;
  // As SharedWrite::Share, and nothing if the rows are not to be written.
  std::function<std::optional<WriteOrder>()> share_write;
};

// Up to so many bytes to read, it is not worth starting tasks.
int64_t SmallBytes(const Settings& settings);

// Lists the plan's tables and cuts it into stages. Nothing if no stage would have tasks.
std::optional<StagedPlan> Cut(const plan::NodePtr& plan, const Settings& settings,
                              Surveyor& surveyor, const Surroundings& surroundings);

}  // namespace skep::cluster
