// The ways in which rows pass from one stage to another.
#include <algorithm>
#include <cmath>

#include "analyzer/expression_builder.h"
#include "cluster/cutter.h"
#include "cluster/plan_traits.h"
#include "cluster/slot.h"
#include "common/parallel.h"
#include "engine/scan/bucket_pruning.h"
#include "tables/task_files.h"

namespace skep::cluster {
namespace {

constexpr int64_t kTaskBytes = int64_t{512} << 20;
// A shuffle is better than buckets that would leave more than three quarters of the tasks idle.
constexpr size_t kMostTasksPerBucket = 4;
constexpr double kAlwaysCopiedBytes = 1 << 20;
constexpr double kMostCopiedBroadcasts = 4;

// If it does nothing but pick some columns of one slot.
std::optional<size_t> UntouchedSlot(const plan::Node& node) {
  const auto* project = std::get_if<plan::Project>(&node.op);
  const auto is_column = [](const ExpressionPtr& value) { return BareColumn(*value).has_value(); };
  if (project != nullptr && std::ranges::all_of(project->expressions, is_column))
    return UntouchedSlot(*node.inputs[0]);
  return SlotOf(node);
}

}  // namespace

Part Cutter::EndStage(Part part, Stage stage) {
  // A batch counts its rows by its columns.
  if (part.columns.empty()) Extend(part, ExpressionBuilder::Boolean(true));
  stage.plan = Select(part.node, part.columns);
  const size_t number = staged_.stages.size();
  const bool is_shuffled = stage.output == Stage::Output::kShuffled;
  staged_.stages.push_back(std::move(stage));
  staged_.sources.push_back({.stage = number});
  const plan::Scan scan{fmt::format("stage {}", number + 1),
                        std::make_shared<Slot>(staged_.sources.size() - 1)};
  return {.node = plan::MakeNode(scan, {}, part.columns),
          .columns = part.columns,
          .is_divided = is_shuffled,
          .rows = part.rows,
          .read_bytes = is_shuffled ? std::min(part.read_bytes, part.bytes()) : part.bytes()};
}

Part Cutter::Gathered(Part part) {
  if (!part.is_divided) return part;
  const std::optional<size_t> slot = UntouchedSlot(*part.node);
  if (!slot || staged_.sources[*slot].stage) return EndStage(std::move(part), {.tasks = 1});
  // The files are smaller than the rows that tasks would make of them.
  staged_.sources[*slot].is_divided = part.is_divided = false;
  part.spread = {};
  return part;
}

Part Cutter::Finished(Part part) {
  part = Gathered(std::move(part));
  const std::optional<size_t> slot = SlotOf(*part.node);
  const bool is_finished =
      slot && staged_.sources[*slot].stage && part.node->columns.size() == part.columns.size();
  return is_finished ? part : EndStage(std::move(part), {});
}

Part Cutter::Copied(Part part) {
  part = Gathered(std::move(part));
  const bool is_cheap = part.read_bytes <= std::max(small_bytes_, part.bytes());
  const bool travels =
      CanTravel(*part.node) &&
      std::ranges::none_of(SlotsIn(*part.node), [this](size_t slot) { return IsPrivate(slot); });
  return is_cheap && travels && IsRepeatable(*part.node) ? part : EndStage(std::move(part), {});
}

Part Cutter::Shuffled(Part part, const Expressions& keys,
                      std::optional<Partitioning::Buckets> buckets) {
  if (!part.is_divided) part = Copied(std::move(part));
  Partitioning partitioning{.buckets = buckets};
  Spread spread;
  for (const ExpressionPtr& key : keys) {
    const plan::ColumnId id = Extend(part, key).id;
    partitioning.keys.push_back(std::ranges::find(part.columns, id, &plan::Column::id) -
                                part.columns.begin());
    if (!buckets) spread.keys.push_back({id});
  }
  part = EndStage(std::move(part),
                  {.tasks = 1, .output = Stage::Output::kShuffled, .partitioning = partitioning});
  part.spread = std::move(spread);
  return part;
}

bool Cutter::IsGroupedBy(Part& part, const Expressions& keys) {
  const auto is_among_keys = [&](const ColumnSet& columns) {
    return std::ranges::any_of(keys, [&](const ExpressionPtr& key) {
      const auto column = BareColumn(*key);
      return column && columns.contains(*column);
    });
  };
  Spread& spread = part.spread;
  return !spread.keys.empty() && std::ranges::all_of(spread.keys, is_among_keys) &&
         (!spread.buckets || DivideByBuckets(spread, spread.buckets->count, part.read_bytes));
}

Part Cutter::GroupedBy(Part part, const Expressions& keys) {
  if (!part.is_divided || IsGroupedBy(part, keys)) return part;
  Expressions usable = keys;
  std::erase_if(usable,
                [](const ExpressionPtr& key) { return !IsPlain(key) || key->IsConstant(); });
  return usable.empty() ? Gathered(std::move(part)) : Shuffled(std::move(part), usable);
}

bool Cutter::DivideByBuckets(Spread& spread, int32_t buckets, double read_bytes) {
  if (!settings_.GetBool("skep.join.by.buckets", true) || buckets < 2 ||
      TasksFor(read_bytes) > kMostTasksPerBucket * static_cast<size_t>(buckets)) {
    return false;
  }
  for (const size_t slot : spread.slots) {
    const Source& source = staged_.sources[slot];
    if (source.buckets > 0) continue;
    TableSource table(tables_.at(slot));
    std::atomic<bool> is_reliable = true;
    ParallelFor(source.files.splits.size(), [&](size_t i) {
      if (is_reliable && !KeepsToItsBucket(table, source.files.splits[i])) is_reliable = false;
    });
    if (!is_reliable) return false;
  }
  // It divides any earlier number, so rows that were together stay so.
  for (const size_t slot : spread.slots) staged_.sources[slot].buckets = buckets;
  if (spread.buckets) spread.buckets->count = buckets;
  return true;
}

// As few as keep the cluster busy, since each task starts a query and builds its own hash tables.
size_t Cutter::TasksFor(double read_bytes) {
  auto tasks = static_cast<double>(settings_.GetInt("skep.cluster.tasks", 0));
  if (tasks <= 0) {
    if (!slots_) slots_ = std::max<size_t>(surroundings_.slots(), 1);
    const auto slots = static_cast<double>(*slots_);
    const auto task_bytes = static_cast<double>(
        std::max<int64_t>(settings_.GetBytes("skep.cluster.task.size", kTaskBytes), 1));
    tasks = std::min(slots * std::ceil(read_bytes / task_bytes / slots),
                     std::ceil(read_bytes / std::max(small_bytes_ / 2, 1.0)));
  }
  return static_cast<size_t>(std::clamp<double>(tasks, 1, kMostWritingTasks));
}

bool Cutter::MayCopy(const Part& part, const Part& other) {
  const double bytes = part.bytes();
  return (!part.is_divided && part.read_bytes <= small_bytes_) ||
         bytes <= std::max(broadcast_bytes_, kAlwaysCopiedBytes) ||
         (bytes <= kMostCopiedBroadcasts * broadcast_bytes_ && bytes <= other.bytes());
}

}  // namespace skep::cluster
