#include "engine/execution.h"

#include <duckdb/main/query_result_stream.hpp>
#include <duckdb/parser/statement/explain_statement.hpp>

#include "engine/lowering.h"
#include "engine/scan/scan_scope.h"
#include "engine/script_run.h"

namespace skep {

Execution::Execution(Runtime& runtime, const Settings& settings)
    : runtime_(runtime),
      settings_(settings),
      connection_(runtime, settings),
      state_(QueryState::Of(*connection_->context)) {}

duckdb::unique_ptr<duckdb::SQLStatement> Execution::Lower(const plan::Node& plan) {
  return Lowering(state_, [&](const plan::Node& node) { return RunScript(node); }).Statement(plan);
}

void Execution::Stream(duckdb::unique_ptr<duckdb::SQLStatement> statement,
                       const ChunkHandler& handler) {
  duckdb::unique_ptr<duckdb::QueryResult> result = connection_->Submit(std::move(statement));
  if (result->HasError()) state_.Rethrow(result->GetErrorObject());
  // DuckDB forgets an interrupt that comes before its query starts.
  runtime_.ThrowIfCancelled();
  if (result->GetStatementType() != duckdb::StatementType::SELECT_STATEMENT) {
    result->Complete();
    if (result->HasError()) state_.Rethrow(result->GetErrorObject());
    while (const auto chunk = result->Fetch()) handler(*chunk);
    return;
  }
  duckdb::QueryResultStream<> stream(std::move(result));
  while (const auto chunk = stream.Fetch()) {
    runtime_.ThrowIfCancelled();
    if (chunk->size() > 0) handler(*chunk);
  }
  if (stream.HasError()) state_.Rethrow(stream.GetErrorObject());
}

void Execution::Run(const plan::Node& plan, const ChunkHandler& handler) {
  Stream(Lower(plan), handler);
  for (const auto& scope : state_.scopes) {
    if (!runtime_.unparsed_field()) runtime_.unparsed_field() = scope->table()->UnparsedField();
  }
}

std::string Execution::Draw(const plan::Node& plan, bool analyze) {
  std::string drawing;
  Stream(duckdb::make_uniq<duckdb::ExplainStatement>(
             Lower(plan), analyze ? duckdb::ExplainType::EXPLAIN_ANALYZE
                                  : duckdb::ExplainType::EXPLAIN_STANDARD),
         [&](DataChunk& chunk) { drawing += chunk.GetValue(1, 0).ToString(); });
  return drawing;
}

duckdb::unique_ptr<duckdb::ColumnDataCollection> Execution::RunScript(const plan::Node& node) {
  duckdb::vector<duckdb::LogicalType> types;
  for (const plan::Column& column : node.columns) types.push_back(PhysicalType(column.type));
  // The buffer manager spills the rows if they outgrow memory.
  auto rows =
      duckdb::make_uniq<duckdb::ColumnDataCollection>(*connection_->context, std::move(types));
  ScriptRun script(
      node, [&](DataChunk& chunk) { rows->Append(chunk); }, [&] { runtime_.ThrowIfCancelled(); });
  Execution(runtime_, settings_).Run(*node.inputs[0], [&](DataChunk& chunk) {
    script.Write(chunk);
  });
  script.Finish();
  return rows;
}

}  // namespace skep
