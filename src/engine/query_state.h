#pragma once

#include <duckdb/main/client_context_state.hpp>
#include <exception>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "common/error.h"
#include "engine/cache/data_cache.h"
#include "plan/expression.h"
#include "vector/physical.h"

namespace skep {

class Aggregator;
class ColumnTaker;
class ScanScope;
class SectionQueue;
struct ScanReport;

// The objects that one query's DuckDB tree refers to by number. DuckDB copies plans by serialising
// them and binding again, so its tree cannot hold pointers.
class QueryState final : public duckdb::ClientContextState {
 public:
  static QueryState& Of(duckdb::ClientContext& context);

  // Filled while the query is planned, on one thread.
  std::vector<plan::ExpressionPtr> calls;
  std::vector<std::shared_ptr<const Aggregator>> aggregators;
  std::vector<duckdb::Value> constants;
  std::vector<std::shared_ptr<ScanScope>> scopes;
  std::map<plan::ColumnId, std::string> column_names;
  bool joins_by_buckets = true;
  int64_t read_ahead_bytes = 0;  // for each scan of remote files
  CacheUse cache;
  std::shared_ptr<ColumnTaker> taker;  // of the columns of its only scan
  bool has_join = false;
  bool wants_statistics = false;  // even without a join
  bool has_limit = false;
  bool has_surveyed = false;
  std::vector<std::shared_ptr<SectionQueue>> head_starts;

  // Safe on any thread. Returns the report's position in reports().
  size_t AddReport(std::shared_ptr<const ScanReport> report);
  // For when the query has ended.
  const std::vector<std::shared_ptr<const ScanReport>>& reports() const { return reports_; }

  // Runs code that DuckDB calls. DuckDB keeps only an exception's text, and takes some kinds as a
  // reason to shut down, so an Error travels through it as a ticket that Rethrow redeems.
  template <typename Body>
  decltype(auto) Guard(Body&& body) {
    try {
      return body();
    } catch (const Error& error) {
      ThrowTicket(error);
    }
  }
  [[noreturn]] void Rethrow(const duckdb::ErrorData& failure);

 private:
  [[noreturn]] void ThrowTicket(const Error& error);

  std::mutex mutex_;
  std::vector<Error> errors_;
  std::vector<std::shared_ptr<const ScanReport>> reports_;
};

duckdb::Value ToDuckValue(const Value& value, const Type& type);
Value FromDuckValue(const duckdb::Value& value, const Type& type);

}  // namespace skep
