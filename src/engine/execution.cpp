#include "engine/execution.h"

#include <chrono>
#include <duckdb/main/client_config.hpp>
#include <duckdb/main/query_profiler.hpp>
#include <duckdb/main/query_result_stream.hpp>
#include <duckdb/parser/statement/explain_statement.hpp>
#include <duckdb/storage/buffer_manager.hpp>
#include <limits>
#include <set>
#include <thread>

#include "common/resources.h"
#include "engine/generated_rows.h"
#include "engine/lowering.h"
#include "engine/measured_plan.h"
#include "engine/packed_format.h"
#include "engine/scan/scan_scope.h"
#include "engine/script_copies.h"
#include "engine/serial_input.h"
#include "engine/totalling/scan_totals.h"
#include "functions/user/user_code.h"

namespace skep {
namespace {

// Fetch alone spins on a whole core while other threads have all of the query's tasks. DuckDB's own
// wait can last 20 ms, too long for a short query.
template <typename Format>
duckdb::unique_ptr<typename Format::T> Next(duckdb::QueryResultStream<Format>& stream) {
  using State = duckdb::QueryResultState;
  constexpr int kPollsBeforeSleep = 1000;
  constexpr std::chrono::microseconds kSleep(50);
  for (int64_t idle_polls = 0;;) {
    const State state = stream.ExecuteTask();
    if (state == State::EXECUTION_ERROR) return nullptr;
    if (state == State::NOT_READY) {
      idle_polls = 0;
    } else if (state != State::NO_TASKS_AVAILABLE) {
      return stream.Fetch();
    } else if (++idle_polls > kPollsBeforeSleep) {
      std::this_thread::sleep_for(kSleep);
    }
  }
}

int64_t ReadAheadBytes(const Settings& settings) {
  constexpr int64_t kBytesPerThread = int64_t{64} << 20;
  return std::min(ThreadCount(settings) * kBytesPerThread,
                  MemoryLimit(settings).value_or(INT64_MAX) / 16);
}

plan::NodePtr Totalling(plan::NodePtr rows, plan::Total total, Type type) {
  return plan::MakeNode(plan::Aggregate{.totals = {std::move(total)}}, {std::move(rows)},
                        {{std::numeric_limits<plan::ColumnId>::max(), std::move(type)}});
}

// The plan's rows as arguments of the sink, under an aggregate that makes DuckDB compute them all.
plan::NodePtr Draining(const plan::Node& rows, std::shared_ptr<const Kernel> sink) {
  plan::Expression write{.kind = plan::ExpressionKind::kCall,
                         .type = TypeKind::kBoolean,
                         .name = "write rows",
                         .kernel = std::move(sink),
                         .deterministic = false,
                         .may_fail = true};
  for (const plan::Column& column : rows.columns) write.children.push_back(plan::Reference(column));
  return Totalling(std::make_shared<plan::Node>(rows),
                   {Accumulator::kMax, {std::make_shared<plan::Expression>(std::move(write))}},
                   TypeKind::kBoolean);
}

}  // namespace

Execution::Execution(Runtime& runtime, const Settings& settings)
    : runtime_(runtime),
      settings_(settings),
      connection_(runtime, settings),
      state_(QueryState::Of(*connection_->context)) {
  state_.joins_by_buckets = settings.GetBool("skep.join.by.buckets", true);
  state_.read_ahead_bytes = ReadAheadBytes(settings);
  state_.cache = connection_.UseCache(settings);
}

Execution::~Execution() {
  state_.head_starts.clear();
  duckdb::BufferManager::GetBufferManager(*connection_->context)
      .FreeReservedMemory(bytes_set_aside_);
}

void Execution::SetAside(int64_t bytes) {
  try {
    duckdb::BufferManager::GetBufferManager(*connection_->context).ReserveMemory(bytes);
  } catch (const duckdb::OutOfMemoryException& error) {
    state_.Rethrow(duckdb::ErrorData(error));
  }
  bytes_set_aside_ += bytes;
}

duckdb::unique_ptr<duckdb::SQLStatement> Execution::Lower(const plan::Node& plan) {
  return Lowering(state_, [&](const plan::Node& node) { return Materialize(node); })
      .Statement(plan);
}

duckdb::unique_ptr<duckdb::QueryResult> Execution::Plan(
    duckdb::unique_ptr<duckdb::SQLStatement> statement,
    duckdb::shared_ptr<duckdb::ResultFormat> format) {
  // Planning lists all the files that the query may read.
  std::set<const Snapshot*> snapshots;
  std::vector<std::unique_ptr<DirectoryLock>> holds;
  for (const auto& scope : state_.scopes) {
    const Snapshot& snapshot = scope->table()->snapshot();
    if (snapshots.insert(&snapshot).second) holds.push_back(snapshot.HoldStill());
  }
  auto result = connection_->Submit(std::move(statement), std::move(format));
  if (result->HasError()) state_.Rethrow(result->GetErrorObject());
  // DuckDB forgets an interrupt that comes before its query starts.
  runtime_.ThrowIfCancelled();
  return result;
}

template <typename Format>
void Execution::Stream(const plan::Node& plan, duckdb::shared_ptr<duckdb::ResultFormat> format,
                       const std::function<void(typename Format::T&)>& handler) {
  duckdb::QueryResultStream<Format> stream(Plan(Lower(plan), std::move(format)));
  while (const auto part = Next(stream)) {
    runtime_.ThrowIfCancelled();
    handler(*part);
  }
  if (stream.HasError()) state_.Rethrow(stream.GetErrorObject());
  stream.Close();
  for (const plan::ExpressionPtr& call : state_.calls) call->kernel->Finish();
  for (const auto& aggregator : state_.aggregators) aggregator->Finish();
  for (const auto& scope : state_.scopes) {
    if (!runtime_.unparsed_field()) runtime_.unparsed_field() = scope->table()->UnparsedField();
  }
}

void Execution::Run(const plan::Node& plan, const ChunkHandler& handler) {
  Stream<duckdb::ChunkFormat>(plan, duckdb::ChunkFormat::InMemory(), [&](DataChunk& chunk) {
    if (chunk.size() > 0) handler(chunk);
  });
}

void Execution::Run(const plan::Node& plan, ChunkWriter& writer) {
  auto* const packing = dynamic_cast<PackingWriter*>(&writer);
  if (packing == nullptr) return Run(plan, [&](DataChunk& chunk) { writer.Write(chunk); });
  if (packing->PacksFarAhead()) {
    constexpr int64_t kMostBytes = int64_t{256} << 20;
    duckdb::ClientConfig::GetConfig(*connection_->context).max_streaming_buffer_size =
        std::min(ReadAheadBytes(settings_), kMostBytes);
  }
  Stream<PackedFormat>(plan, duckdb::make_shared_ptr<PackedFormat>(*packing),
                       [](Pack& pack) { pack.deliver(); });
}

void Execution::Feed(const plan::Node& plan, const KernelPtr& sink, bool in_order) {
  if (!in_order) return Run(*Draining(plan, sink), [](DataChunk&) {});
  const Kernel::Body take = sink->Instantiate();
  Vector ignored(duckdb::LogicalType::BOOLEAN);
  Run(plan, [&](DataChunk& chunk) { take(chunk, ignored); });
}

std::optional<Row> Execution::TotalInScan(const plan::Node& aggregate, const TotalShapes& shapes,
                                          std::vector<std::string>* measures) {
  const auto totals =
      std::make_shared<ScanTotals>(*connection_->context, *Lower(*shapes.aggregate), shapes);
  state_.taker = totals;
  // That was for the shapes, and statistics could only serve the count.
  state_.wants_statistics = false;
  const plan::NodePtr count = Totalling(aggregate.inputs[0], {}, TypeKind::kBigInt);
  std::optional<int64_t> rows;
  const auto note = [&](DataChunk& chunk) { rows = chunk.GetValue(0, 0).GetValue<int64_t>(); };
  if (measures != nullptr) {
    *measures = Measure(*count, note);
  } else {
    Run(*count, note);
  }
  return rows ? std::optional(totals->Results(aggregate.columns.size(), *rows)) : std::nullopt;
}

std::vector<std::string> Execution::Measure(const plan::Node& plan, const ChunkHandler& handler) {
  duckdb::ClientContext& context = *connection_->context;
  duckdb::ClientConfig& config = duckdb::ClientConfig::GetConfig(context);
  config.enable_profiler = true;
  config.profiler_print_format = "no_output";
  config.profiling_coverage = duckdb::ProfilingCoverage::ALL;
  const auto start = std::chrono::steady_clock::now();
  idx_t rows = 0;
  Run(plan, [&](DataChunk& chunk) {
    rows += chunk.size();
    if (handler) handler(chunk);
  });
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  std::vector<std::string> lines;
  duckdb::QueryProfiler::Get(context).GetRootUnderLock([&](auto root) {
    if (root) lines = DescribeMeasuredPlan(*root, state_);
  });
  lines.push_back(fmt::format("Rows: {}, in {:.3f} seconds", rows, time.count()));
  return lines;
}

std::string Execution::Draw(const plan::Node& plan, bool analyze) {
  return Explain(Lower(plan), analyze);
}

std::string Execution::Explain(duckdb::unique_ptr<duckdb::SQLStatement> statement, bool analyze) {
  const auto result =
      Plan(duckdb::make_uniq<duckdb::ExplainStatement>(
               std::move(statement), analyze ? duckdb::ExplainType::EXPLAIN_ANALYZE
                                             : duckdb::ExplainType::EXPLAIN_STANDARD),
           duckdb::ChunkFormat::InMemory());
  result->Complete();
  if (result->HasError()) state_.Rethrow(result->GetErrorObject());
  std::string drawing;
  while (const auto chunk = result->Fetch()) drawing += chunk->GetValue(1, 0).ToString();
  return drawing;
}

duckdb::unique_ptr<duckdb::ColumnDataCollection> Execution::NoRows(const plan::Node& node) {
  duckdb::vector<duckdb::LogicalType> types;
  for (const plan::Column& column : node.columns) types.push_back(PhysicalType(column.type));
  // The buffer manager spills the rows if they outgrow memory.
  return duckdb::make_uniq<duckdb::ColumnDataCollection>(*connection_->context, std::move(types));
}

duckdb::unique_ptr<duckdb::ColumnDataCollection> Execution::Materialize(const plan::Node& node) {
  auto rows = NoRows(node);
  if (std::holds_alternative<plan::Generate>(node.op)) {
    RunGenerator(node, *rows);
  } else {
    RunScript(node, *rows);
  }
  return rows;
}

std::optional<int64_t> Execution::StoredBytesToScan(const plan::Node& plan) {
  Explain(Lowering(state_, [&](const plan::Node& node) { return NoRows(node); }).Statement(plan),
          /*analyze=*/false);
  int64_t bytes = 0;
  for (const auto& scope : state_.scopes) {
    if (scope->was_narrowed()) continue;
    for (const Split& split : scope->Splits(*connection_->context)) {
      if (split.file.modified_millis == 0) return std::nullopt;
      bytes += split.file.size;
    }
  }
  return bytes;
}

void Execution::RunScript(const plan::Node& node, duckdb::ColumnDataCollection& rows) {
  constexpr int64_t kParallelBytes = int64_t{64} << 20;
  const plan::Node& input = *node.inputs[0];
  const bool in_copies = ThreadCount(settings_) > 1 && ComesFromMappers(input) &&
                         Execution(runtime_, settings_).StoredBytesToScan(input) >=
                             settings_.GetBytes("skep.transform.parallel.size", kParallelBytes);
  ScriptCopies copies(
      node, settings_, [&](DataChunk& chunk) { rows.Append(chunk); },
      [&] { runtime_.ThrowIfCancelled(); });
  Execution(runtime_, settings_).Feed(input, copies.Sink(), !in_copies);
  copies.Finish();
}

void Execution::RunGenerator(const plan::Node& node, duckdb::ColumnDataCollection& rows) {
  const auto sink = std::make_shared<GeneratedRows>(node, rows);
  const plan::Node& input = *node.inputs[0];
  Execution(runtime_, settings_)
      .Feed(input, sink, NeedsSerialInput(node) || plan::IsOrdered(input));
  sink->Flush();
}

}  // namespace skep
