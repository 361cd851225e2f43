#include "cluster/coordinator.h"

#include "cluster/plan_traits.h"
#include "cluster/plan_wire.h"
#include "cluster/slot.h"
#include "cluster/table_shares.h"
#include "cluster/task.h"
#include "common/error.h"
#include "interchange/batch_snapshot.h"
#include "types/wire.h"

namespace skep::cluster {
namespace {

constexpr int kMostRuns = 4;

}  // namespace

NodePtr Coordinator::Filled(size_t stage) {
  return FillSlots(plan_.stages[stage].plan, [&](size_t slot) {
    const Source& source = plan_.sources[slot];
    if (!source.stage) return SnapshotOf(source.files);
    return SnapshotOfBatches(SchemaOf(plan_.stages[*source.stage].plan->columns),
                             RowsOf(*source.stage));
  });
}

const ArrowBatches& Coordinator::RowsOf(size_t stage) {
  if (const auto found = gathered_.find(stage); found != gathered_.end()) return found->second;
  if (plan_.stages[stage].tasks > 0) return gathered_[stage] = RunJob(stage).Take(stage);
  const NodePtr plan = Filled(stage);
  Inbox inbox(settings_);
  inbox.Expect(stage, SchemaOf(plan->columns));
  Outbox outbox(stage, 0,
                [&](size_t /*partition*/, std::string block) { inbox.Add(std::move(block)); });
  const std::unique_ptr<ChunkWriter> writer = outbox.NewWriter(SchemaOf(plan->columns), {});
  engine_.ReadVectors(*plan, settings_, *writer);
  writer->Close();
  return gathered_[stage] = inbox.Take(stage);
}

size_t Coordinator::AddToJob(size_t number, Job& job) {
  const Stage& stage = plan_.stages[number];
  StageOrder order{
      .stage = number, .plan = EncodePlan(stage.plan), .is_repeatable = IsRepeatable(*stage.plan)};
  if (stage.output == Stage::Output::kShuffled) order.shuffle = stage.partitioning;
  if (stage.output == Stage::Output::kWritten) order.write = plan_.write;
  Job::Stage sent;
  std::vector<SlotFiles> shares(stage.tasks);
  for (const size_t slot : SlotsIn(*stage.plan)) {
    const Source& source = plan_.sources[slot];
    if (source.stage) {
      const Stage& earlier = plan_.stages[*source.stage];
      order.inputs[slot] = {*source.stage, SchemaOf(earlier.plan->columns)};
      if (earlier.output == Stage::Output::kShuffled) {
        order.inputs[slot].senders = earlier.tasks;
        sent.inputs.push_back(AddToJob(*source.stage, job));
        continue;
      }
      Outbox outbox(*source.stage, 0, [&](size_t /*partition*/, std::string block) {
        sent.broadcast.push_back(std::move(block));
      });
      for (const auto& batch : RowsOf(*source.stage)) outbox.Send(0, *batch);
    } else if (source.is_divided) {
      const std::vector<ListedFiles> divided =
          source.buckets > 0 ? DivideByBuckets(source.files, source.buckets, stage.tasks)
                             : DivideByBytes(source.files, stage.tasks);
      for (size_t task = 0; task < stage.tasks; ++task)
        shares[task][slot] = EncodeFiles(divided[task]);
    } else {
      order.whole_tables[slot] = EncodeFiles(source.files);
    }
  }
  sent.order = order.Encode(settings_);
  for (const SlotFiles& share : shares) sent.shares.push_back(ToWire(share));
  job.stages.push_back(std::move(sent));
  return job.stages.size() - 1;
}

Inbox Coordinator::RunJob(size_t stage) {
  Job job;
  AddToJob(stage, job);
  for (int run = 0; run < kMostRuns; ++run) {
    Inbox inbox(settings_);
    inbox.Expect(stage, SchemaOf(plan_.stages[stage].plan->columns), plan_.stages[stage].tasks);
    runner_.Run(
        job, [&](std::string block) { inbox.Add(std::move(block)); },
        [&] { engine_.ThrowIfCancelled(); });
    if (inbox.origins().are_mixed) continue;
    if (!warning_) warning_ = inbox.warning();
    return inbox;
  }
  throw Error(
      ErrorCode::kConnection,
      "Stage {} was run {} times, and each time the cluster lost rows that cannot be made again",
      stage + 1, kMostRuns);
}

int64_t Coordinator::Write(SharedWrite& write) {
  const size_t last = plan_.stages.size() - 1;
  Inbox inbox = RunJob(last);
  inbox.RequireEndings(last);
  int64_t rows = 0;
  for (const auto& [task, ending] : inbox.endings()) {
    rows += ending.rows_written;
    if (ending.files) write.Adopt(*ending.files);
  }
  return rows;
}

}  // namespace skep::cluster
