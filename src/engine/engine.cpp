#include "engine/engine.h"

#include "engine/constant_rows.h"
#include "engine/execution.h"
#include "engine/writer_pool.h"
#include "tables/hive/write_memory.h"
#include "vector/packing_writer.h"

namespace skep {
namespace {

// The plan, with the totals that a scan can work out itself in place of their aggregate. `measures`
// gets that scan's, if it is not null.
plan::Node WithKnownTotals(Runtime& runtime, const Settings& settings, plan::Node plan,
                           std::vector<std::string>* measures = nullptr) {
  const std::optional<TotalShapes> shapes = TotalShapes::Of(plan);
  if (!shapes) return plan;
  const plan::Node& aggregate = *plan.inputs[0];
  if (auto totals = Execution(runtime, settings).TotalInScan(aggregate, *shapes, measures)) {
    plan.inputs[0] = OneRow(aggregate.columns, std::move(*totals));
  }
  return plan;
}

std::vector<std::string> Measure(Runtime& runtime, const Settings& settings,
                                 const plan::Node& plan) {
  std::vector<std::string> lines;
  const bool is_totalled = WithKnownTotals(runtime, settings, plan, &lines).inputs != plan.inputs;
  return is_totalled ? lines : Execution(runtime, settings).Measure(plan);
}

}  // namespace

Engine::Engine() : runtime_(std::make_unique<Runtime>()) {}
Engine::~Engine() = default;

void Engine::Read(const plan::Node& whole, const Settings& settings, const RowHandler& handler) {
  const plan::Node plan = WithKnownTotals(*runtime_, settings, whole);
  if (const auto row = ConstantRow(plan)) {
    handler(*row);
    return;
  }
  std::vector<std::vector<Value>> columns(plan.columns.size());
  Execution(*runtime_, settings).Run(plan, [&](DataChunk& chunk) {
    for (size_t i = 0; i < columns.size(); ++i) {
      ReadValues(chunk.data[i], plan.columns[i].type, chunk.size(), columns[i]);
    }
    handler(columns);
  });
}

void Engine::ReadVectors(const plan::Node& whole, const Settings& settings, ChunkWriter& writer) {
  const plan::Node plan = WithKnownTotals(*runtime_, settings, whole);
  const auto row = ConstantRow(plan);
  if (!row) return Execution(*runtime_, settings).Run(plan, writer);
  std::vector<Type> types;
  types.reserve(plan.columns.size());
  for (const plan::Column& column : plan.columns) types.push_back(column.type);
  WithChunkOf(*row, types, [&](DataChunk& chunk) { writer.Write(chunk); });
}

int64_t Engine::Write(const plan::Node& whole, const Settings& settings,
                      const WriterFactory& factory) {
  plan::Node plan = WithKnownTotals(*runtime_, settings, whole);
  // Above an INSERT's query, one more projection shapes its rows to the table.
  if (std::holds_alternative<plan::Project>(plan.op) && TotalShapes::Of(*plan.inputs[0])) {
    plan.inputs[0] =
        std::make_shared<plan::Node>(WithKnownTotals(*runtime_, settings, *plan.inputs[0]));
  }
  const auto pool = std::make_shared<WriterPool>(factory);
  {
    Execution execution(*runtime_, settings);
    execution.SetAside(WritersShare(settings).value_or(0));
    execution.Feed(plan, pool, plan::IsOrdered(plan));
  }
  return pool->Close();
}

std::vector<std::string> Engine::Explain(const plan::Node& plan, const Settings& settings,
                                         bool analyze) {
  std::vector<std::string> lines =
      analyze ? Measure(*runtime_, settings, plan) : plan::Describe(plan);
  if (settings.GetBool("skep.explain.operators", false)) {
    const std::string drawing = Execution(*runtime_, settings).Draw(plan, analyze);
    for (const std::string_view line : SplitAt(drawing, '\n')) lines.emplace_back(line);
  }
  return lines;
}

const std::optional<std::string>& Engine::UnparsedField() const {
  return runtime_->unparsed_field();
}

void Engine::Cancel() { runtime_->Cancel(); }
void Engine::ThrowIfCancelled() const { runtime_->ThrowIfCancelled(); }
std::optional<double> Engine::Progress() const { return runtime_->Progress(); }
void Engine::Resume() { runtime_->Resume(); }

}  // namespace skep
