#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "interchange/arrow_types.h"
#include "types/value.h"

namespace duckdb {
class DataChunk;
}

namespace skep {

// Copies vectors of any kind into Arrow batches. For one thread at a time. A value that its Arrow
// type cannot hold is an error that names the column, after which the builder is of no use.
class BatchBuilder {
 public:
  BatchBuilder(const Schema& schema, const ArrowOptions& options);
  ~BatchBuilder();
  BatchBuilder(BatchBuilder&& other) noexcept;
  BatchBuilder& operator=(BatchBuilder&& other) noexcept;

  const std::shared_ptr<arrow::Schema>& schema() const { return arrow_schema_; }
  int64_t rows() const { return rows_; }
  int64_t bytes() const;

  // The chunk may have further columns, which are left out.
  void Append(const duckdb::DataChunk& chunk);
  void Append(const duckdb::DataChunk& chunk, std::span<const uint32_t> rows);
  // One vector of values per column, all of one length.
  void Append(std::span<const std::vector<Value>> columns);
  // A batch of the same columns, in any form.
  void Append(const arrow::RecordBatch& batch);
  // Takes the rows, and leaves the builder empty.
  std::shared_ptr<arrow::RecordBatch> Finish();

 private:
  class Column;

  void AppendRows(const duckdb::DataChunk& chunk, const uint32_t* rows, size_t count);

  std::shared_ptr<arrow::Schema> arrow_schema_;
  std::vector<Column> columns_;
  int64_t rows_ = 0;
};

}  // namespace skep
