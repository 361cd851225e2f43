#include "cluster/task.h"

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
  for (const auto& [slot, input] : order_.inputs) inbox_->Expect(input.stage, input.columns);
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
  const plan::NodePtr plan = Plan();
  const Schema columns = SchemaOf(plan->columns);
  Outbox outbox(order_.stage, number_, sink);
  Ending ending{.is_repeatable = order_.is_repeatable, .origins = inbox_->origins()};
  if (order_.write) {
    const auto files = TaskFiles::Begin(*order_.write, number_, settings_);
    ending.rows_written = engine.Write(*plan, settings_, [&] { return Borrow(files->writer()); });
    ending.files = files->Finish([&] { engine.ThrowIfCancelled(); });
  } else if (const std::optional<Partitioning>& shuffle = order_.shuffle) {
    engine.Write(*plan, settings_, [&] { return outbox.NewWriter(columns, *shuffle); });
  } else {
    const std::unique_ptr<ChunkWriter> writer = outbox.NewWriter(columns, {});
    engine.ReadVectors(*plan, settings_, *writer);
    writer->Close();
  }
  ending.warning = inbox_->warning() ? inbox_->warning() : engine.UnparsedField();
  if (!order_.shuffle) return outbox.Send(0, ending);
  const Origins& origins = ending.origins;
  if (ending.is_repeatable && origins.attempts.empty() && !origins.are_mixed && !ending.warning)
    return;
  for (size_t partition = 0; partition < order_.shuffle->partitions; ++partition)
    outbox.Send(partition, ending);
}

}  // namespace skep::cluster
