#pragma once

#include <functional>

#include "engine/query_state.h"
#include "engine/runtime.h"
#include "plan/node.h"

namespace skep {

// One run of one plan.
class Execution {
 public:
  using ChunkHandler = std::function<void(DataChunk&)>;

  Execution(Runtime& runtime, const Settings& settings);

  // Streams the plan's rows, in order and on the calling thread.
  void Run(const plan::Node& plan, const ChunkHandler& handler);
  // DuckDB's drawing of the operators that it chose; with `analyze`, of a run, with rows and times.
  std::string Draw(const plan::Node& plan, bool analyze);

  const QueryState& state() const { return state_; }

 private:
  duckdb::unique_ptr<duckdb::SQLStatement> Lower(const plan::Node& plan);
  void Stream(duckdb::unique_ptr<duckdb::SQLStatement> statement, const ChunkHandler& handler);
  duckdb::unique_ptr<duckdb::ColumnDataCollection> RunScript(const plan::Node& node);

  Runtime& runtime_;
  const Settings& settings_;
  Runtime::Connection connection_;
  QueryState& state_;
};

}  // namespace skep
