#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/settings.h"
#include "vector/physical.h"

namespace skep::detected {

using Options = duckdb::named_parameter_map_t;

// A call of one of DuckDB's table functions.
struct ReaderCall {
  std::string function;
  duckdb::Value paths;
  Options options;
};

// A DuckDB instance of its own, apart from the one that runs queries. It runs only ReaderCalls, and
// the only files that it can see are the given ones, through Skep's FileSystem.
class ReaderDatabase {
 public:
  // `remedy` goes with each error.
  ReaderDatabase(const std::vector<std::string>& paths, const Settings& settings,
                 std::string remedy);

  // The rows of a call, for one thread.
  class Rows {
   public:
    virtual ~Rows() = default;
    // Null at the end.
    virtual duckdb::unique_ptr<DataChunk> Next() = 0;
  };

  // Both are safe on any thread. `columns` are positions among the function's.
  std::unique_ptr<Rows> Run(const ReaderCall& call, std::span<const size_t> columns) const;
  duckdb::child_list_t<duckdb::LogicalType> Columns(const ReaderCall& call) const;

 private:
  std::unique_ptr<duckdb::DuckDB> database_;
  std::string remedy_;
};

// Adds the settings `prefix.name` to `options`. Refuses a setting with the prefix and another name.
void AddUserOptions(const Settings& settings, std::string_view prefix,
                    std::span<const std::string_view> names, Options& options);

}  // namespace skep::detected
