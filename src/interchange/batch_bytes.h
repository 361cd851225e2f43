#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "interchange/arrow_types.h"

namespace arrow::io {
class FileOutputStream;
}
namespace arrow::ipc {
class RecordBatchWriter;
}

// Batches in Arrow's IPC format.
namespace skep {

// One message, without its schema, of a batch that has no dictionary.
std::string EncodeBatch(const arrow::RecordBatch& batch);
std::shared_ptr<arrow::RecordBatch> DecodeBatch(std::string bytes,
                                                const std::shared_ptr<arrow::Schema>& schema);

// Holds a stream of batches of one schema: the first in memory, and the rest in a file in `folder`
// that has no name, and so cannot outlive the process.
class BatchSpool {
 public:
  BatchSpool(std::string folder, int64_t most_bytes_in_memory)
      : folder_(std::move(folder)), room_(most_bytes_in_memory) {}

  void Add(std::shared_ptr<arrow::RecordBatch> batch);
  // The batches in order; those of the file are mapped. To be called once.
  ArrowBatches Finish();

 private:
  void OpenFile(const std::shared_ptr<arrow::Schema>& schema);

  std::string folder_;
  int64_t room_;
  ArrowBatches batches_;
  std::shared_ptr<arrow::io::FileOutputStream> file_;
  std::shared_ptr<arrow::ipc::RecordBatchWriter> writer_;
};

}  // namespace skep
