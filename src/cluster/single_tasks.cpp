#include "cluster/single_tasks.h"

#include "cluster/blocks.h"
#include "cluster/plan_traits.h"
#include "cluster/plan_wire.h"
#include "cluster/rewrites.h"
#include "cluster/slot.h"
#include "cluster/table_shares.h"
#include "cluster/task_settings.h"
#include "common/error.h"
#include "common/variants.h"
#include "interchange/batch_snapshot.h"
#include "tables/task_files.h"
#include "types/wire.h"

namespace skep::cluster {
namespace {

struct DirectWrite {
  std::string plan;
  WriteOrder order;
};

struct Report {
  size_t task = 0;
  int64_t rows = 0;
  std::optional<TaskReport> files;
  std::string left_rows;  // otherwise the path of a file of blocks, if it had rows
  std::vector<int64_t> block_sizes;
};

Error Indivisible() {
  return {ErrorCode::kUnsupported,
          "Tasks can share only a query that selects from one table and filters it, with built-in "
          "functions"};
}

NodePtr Scanning(const NodePtr& plan, const std::shared_ptr<const Snapshot>& rows) {
  return FillSlots(plan, [&](size_t) { return rows; });
}

NodePtr ScanOf(const Schema& schema, ArrowBatches batches) {
  Columns columns;
  for (const Field& field : schema) {
    columns.push_back({static_cast<plan::ColumnId>(columns.size()), field.type, field.name});
  }
  return plan::MakeNode(plan::Scan{"the input", SnapshotOfBatches(schema, std::move(batches))}, {},
                        columns);
}

}  // namespace

std::vector<std::string> PlanShares(const NodePtr& plan, const Settings& settings,
                                    size_t most_tasks, int64_t least_bytes) {
  const NodePtr whole = PruneColumns(PushFilters(plan));
  NodePtr filter = whole;
  for (;; filter = filter->inputs[0]) {
    if (!IsAnyOf<plan::Project, plan::Filter, plan::Unnest>(filter->op) || !CanTravel(filter->op) ||
        ChildrenOf(*filter).size() > 1) {
      throw Indivisible();
    }
    if (std::holds_alternative<plan::Scan>(filter->inputs[0]->op)) break;
  }
  const NodePtr scan = filter->inputs[0];
  const auto& table = std::get<plan::Scan>(scan->op);
  const auto holds = HoldTablesStill(*scan);
  const ListedFiles files = FilesOf(table, Surveyor(settings).Survey(*filter, {}).splits);
  if (table.sample || !CanTravel(files)) throw Indivisible();

  const std::string encoded = EncodePlan(RewriteNodes(
      whole, [&](const NodePtr& node) { return node == scan ? ScanOfSlot(*scan, 0) : nullptr; }));
  if (least_bytes > 0) most_tasks = std::min<size_t>(most_tasks, BytesOf(files) / least_bytes);
  std::vector<std::string> tasks;
  for (const ListedFiles& share : DivideByBytes(files, std::max<size_t>(most_tasks, 1))) {
    if (share.splits.empty()) continue;
    WireWriter out;
    PutSettings(settings, out);
    out.Put(encoded, EncodeFiles(share));
    tasks.push_back(out.Take());
  }
  return tasks;
}

void ReadShare(std::string_view task, Engine& engine, ChunkWriter& rows, int64_t threads) {
  WireReader in(task);
  const Settings settings = GetSettings(in, ShareOfMachine(threads));
  const NodePtr plan = DecodePlan(in.Get<std::string_view>(), settings);
  engine.ReadVectors(*Scanning(plan, SnapshotOf(DecodeFiles(in.Get<std::string_view>()))), settings,
                     rows);
}

std::string FedWrite::Order(const Settings& settings) const {
  std::optional<DirectWrite> direct;
  auto* shared = dynamic_cast<SharedWrite*>(&write);
  if (shared != nullptr && CanTravel(*plan) && !plan::IsOrdered(*plan)) {
    std::optional<WriteOrder> order = shared->Share();
    if (order && !order->HasBuckets()) direct = {EncodePlan(plan), *std::move(order)};
  }
  WireWriter out;
  PutSettings(settings, out);
  out.Put(input, folder, direct);
  return out.Take();
}

int64_t FedWrite::Collect(std::span<const std::string> reports, const Settings& settings,
                          Engine& engine) const {
  std::map<size_t, Report> by_task;
  for (const std::string& bytes : reports) {
    const auto report = FromWire<Report>(bytes);
    if (!by_task.emplace(report.task, report).second) {
      throw Error(ErrorCode::kSemantic, "The write was given two attempts of task {}", report.task);
    }
  }
  int64_t rows = 0;
  Inbox left(settings);
  left.Expect(0, input);
  bool has_left_rows = false;
  for (const auto& [task, report] : by_task) {
    rows += report.rows;
    if (report.files) dynamic_cast<SharedWrite&>(write).Adopt(*report.files);
    if (report.left_rows.empty()) continue;
    has_left_rows = true;
    const auto file = FileSystem::For(report.left_rows).Open(report.left_rows);
    for (int64_t offset = 0; const int64_t size : report.block_sizes) {
      std::string block(size, '\0');
      file->ReadAt(std::exchange(offset, offset + size), block);
      left.Add(std::move(block));
    }
  }
  if (has_left_rows) {
    engine.Write(*Scanning(plan, SnapshotOfBatches(input, left.Take(0))), settings,
                 [&] { return write.NewWriter(); });
  }
  return rows;
}

struct StagingTask::State {
  Engine& engine;
  Settings settings;
  Schema input;
  std::string folder;
  std::optional<DirectWrite> direct;
  Report report;
  NodePtr plan;
  std::unique_ptr<TaskFiles> files;
  std::unique_ptr<OutputFile> left;
  std::optional<Outbox> blocks;
};

StagingTask::StagingTask(std::string_view order, size_t task, Engine& engine, int64_t threads)
    : state_(std::make_unique<State>(engine)) {
  State& state = *state_;
  WireReader in(order);
  state.settings = GetSettings(in, ShareOfMachine(threads));
  in.Fill(state.input, state.folder, state.direct);
  state.report.task = task;
  if (state.direct) {
    state.plan = DecodePlan(state.direct->plan, state.settings);
    state.files = TaskFiles::Begin(state.direct->order, task, state.settings);
    return;
  }
  state.blocks.emplace(0, task, [&state, task](size_t /*partition*/, std::string block) {
    if (!state.left) {
      state.report.left_rows = NewAttemptFolder(state.folder, task) + "/rows";
      state.left = FileSystem::For(state.folder).Create(state.report.left_rows);
    }
    state.left->Append(block);
    state.report.block_sizes.push_back(std::ssize(block));
  });
}

StagingTask::~StagingTask() = default;

const Schema& StagingTask::input() const { return state_->input; }

void StagingTask::Add(ArrowBatches batches) {
  State& state = *state_;
  if (state.blocks) {
    state.report.rows +=
        state.engine.Write(*ScanOf(state.input, std::move(batches)), state.settings,
                           [&] { return state.blocks->NewWriter(state.input, {}); });
    return;
  }
  const NodePtr plan = Scanning(state.plan, SnapshotOfBatches(state.input, std::move(batches)));
  state.report.rows +=
      state.engine.Write(*plan, state.settings, [&] { return Borrow(state.files->writer()); });
}

std::string StagingTask::Finish() {
  State& state = *state_;
  if (state.files)
    state.report.files = state.files->Finish([&] { state.engine.ThrowIfCancelled(); });
  if (state.left) state.left->Close();
  return ToWire(state.report);
}

}  // namespace skep::cluster
