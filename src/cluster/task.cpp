#include "cluster/task.h"

#include "cluster/compaction_job.h"
#include "cluster/plan_wire.h"
#include "cluster/slot.h"
#include "cluster/task_settings.h"
#include "interchange/batch_snapshot.h"
#include "tables/listed_files.h"
#include "tables/task_files.h"
#include "types/wire.h"

namespace skep::cluster {

std::string StageOrder::Encode(const Settings& settings) const {
  WireWriter out;
  PutSettings(settings, out);
  out.Put(*this);
  return out.Take();
}

Task::Task(std::string_view order, std::string_view share, size_t number, const Properties& local)
    : number_(number) {
  WireReader in(order);
  settings_ = GetSettings(in, local);
  in.Fill(order_);
  share_ = FromWire<SlotFiles>(share);
  inbox_ = std::make_unique<Inbox>(settings_);
  for (const auto& [slot, input] : order_.inputs)
    inbox_->Expect(input.stage, input.columns, input.senders);
}

plan::NodePtr Task::Plan() {
  share_.merge(order_.whole_tables);
  return FillSlots(DecodePlan(order_.plan, settings_), [&](size_t slot) {
    const auto input = order_.inputs.find(slot);
    if (input == order_.inputs.end()) return SnapshotOf(DecodeFiles(share_.at(slot)));
    return SnapshotOfBatches(input->second.columns, inbox_->Take(input->second.stage));
  });
}

void Task::Run(Engine& engine, const BlockSink& sink) {
  Outbox outbox(order_.stage, number_, sink);
  const auto check = [&] { engine.ThrowIfCancelled(); };
  if (order_.compaction)
    return outbox.Send(
        0, Ending{.compacted = CompactInTask(*order_.compaction, number_, settings_, check)});
  const plan::NodePtr plan = Plan();
  const Schema columns = SchemaOf(plan->columns);
  Ending ending{.is_repeatable = order_.is_repeatable, .origins = inbox_->origins()};
  if (order_.write) {
    const auto files = TaskFiles::Begin(*order_.write, number_, settings_);
    ending.rows_written = engine.Write(*plan, settings_, [&] { return Borrow(files->writer()); });
    ending.files = files->Finish(check);
  } else if (const std::optional<Partitioning>& shuffle = order_.shuffle) {
    engine.Write(*plan, settings_, [&] { return outbox.NewWriter(columns, *shuffle); });
  } else {
    const std::unique_ptr<ChunkWriter> writer = outbox.NewWriter(columns, {});
    engine.ReadVectors(*plan, settings_, *writer);
    writer->Close();
  }
  ending.warning = inbox_->warning() ? inbox_->warning() : engine.UnparsedField();
  const size_t partitions = order_.shuffle ? order_.shuffle->partitions : 1;
  for (size_t partition = 0; partition < partitions; ++partition) outbox.Send(partition, ending);
}

}  // namespace skep::cluster
