#pragma once

#include <functional>
#include <optional>

#include "engine/query_state.h"
#include "engine/runtime.h"
#include "engine/totalling/total_shapes.h"
#include "plan/node.h"
#include "vector/chunk_writer.h"
#include "vector/kernel.h"

namespace skep {

// One run of one plan.
class Execution {
 public:
  using ChunkHandler = std::function<void(DataChunk&)>;

  Execution(Runtime& runtime, const Settings& settings);
  ~Execution();
  Execution(const Execution&) = delete;
  Execution& operator=(const Execution&) = delete;

  // Streams the plan's rows, in order and on the calling thread.
  void Run(const plan::Node& plan, const ChunkHandler& handler);
  // The same for a writer, which is not closed. A PackingWriter's rows are packed on all threads.
  void Run(const plan::Node& plan, ChunkWriter& writer);
  // Passes the plan's rows to a kernel: in order on the calling thread, or else on all threads.
  void Feed(const plan::Node& plan, const KernelPtr& sink, bool in_order);
  // DuckDB's drawing of the operators that it chose; with `analyze`, of a run, with rows and times.
  std::string Draw(const plan::Node& plan, bool analyze);

  // The one row of an aggregate whose totals have these shapes. Nothing, and no row is read, if the
  // scan cannot apply all of its condition. `measures` gets what Measure gives, unless it is null.
  std::optional<Row> TotalInScan(const plan::Node& aggregate, const TotalShapes& shapes,
                                 std::vector<std::string>* measures);

  // Runs the plan for the lines of EXPLAIN ANALYZE.
  std::vector<std::string> Measure(const plan::Node& plan, const ChunkHandler& handler = nullptr);
  // Takes memory out of what the query may use, for as long as this lives.
  void SetAside(int64_t bytes);

 private:
  duckdb::unique_ptr<duckdb::SQLStatement> Lower(const plan::Node& plan);
  duckdb::unique_ptr<duckdb::QueryResult> Plan(duckdb::unique_ptr<duckdb::SQLStatement> statement,
                                               duckdb::shared_ptr<duckdb::ResultFormat> format);
  template <typename Format>
  void Stream(const plan::Node& plan, duckdb::shared_ptr<duckdb::ResultFormat> format,
              const std::function<void(typename Format::T&)>& handler);
  std::string Explain(duckdb::unique_ptr<duckdb::SQLStatement> statement, bool analyze);
  duckdb::unique_ptr<duckdb::ColumnDataCollection> Materialize(const plan::Node& node);
  duckdb::unique_ptr<duckdb::ColumnDataCollection> NoRows(const plan::Node& node);
  // Of the files that are left after pruning. It runs nothing. There is no answer if some
  // rows are in memory, as those of an earlier step are, which may have sorted them.
  std::optional<int64_t> StoredBytesToScan(const plan::Node& plan);
  void RunScript(const plan::Node& node, duckdb::ColumnDataCollection& rows);
  void RunGenerator(const plan::Node& node, duckdb::ColumnDataCollection& rows);

  Runtime& runtime_;
  const Settings& settings_;
  Runtime::Connection connection_;
  QueryState& state_;
  idx_t bytes_set_aside_ = 0;
};

}  // namespace skep
