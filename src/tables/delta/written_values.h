#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tables/delta/table_version.h"

namespace duckdb {
class DataChunk;
}

namespace skep::delta {

// A column of the data files, or a part of one.
struct WrittenColumn {
  Field stored;
  std::string place;  // for errors, as in "the column a.b"
  bool nullable = true;
  std::optional<size_t> longest;  // in characters
  bool has_statistics = false;
  std::vector<WrittenColumn> children;
};

// The columns that the version's data files have: all but those of partitions and of the type void.
// `positions` gets their places among the table's. Refuses a column that Skep cannot write.
std::vector<WrittenColumn> WrittenColumns(const TableVersion& version,
                                          std::vector<size_t>& positions);

// Looks at each value that goes into one file. It refuses one that Delta or the table's schema
// cannot hold, and gathers the file's statistics.
class WrittenValues {
 public:
  // The columns must outlive it. Values that are `copied` from the table are not checked again.
  WrittenValues(const std::vector<WrittenColumn>& columns, bool copied);
  ~WrittenValues();
  WrittenValues(const WrittenValues&) = delete;
  WrittenValues& operator=(const WrittenValues&) = delete;

  // The chunk starts with those columns.
  void Add(const duckdb::DataChunk& chunk);
  int64_t rows() const { return rows_; }
  std::string StatisticsJson() const;

 private:
  class Part;

  std::vector<Part> parts_;
  int64_t rows_ = 0;
};

}  // namespace skep::delta
