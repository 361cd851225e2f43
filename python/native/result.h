#pragma once

#include <atomic>
#include <memory>

#include "session/result_stream.h"

namespace skep::python {

// What a statement returned. The Arrow streams that it gives out share it.
struct Result {
  explicit Result(std::shared_ptr<ResultStream> rows) : stream(std::move(rows)) {}

  std::shared_ptr<ResultStream> stream;
  // Who has begun to read: 0 for nobody, 1 for Python's rows, or else the number of an Arrow
  // stream.
  std::shared_ptr<std::atomic<int64_t>> reader = std::make_shared<std::atomic<int64_t>>(0);
  int64_t last_reader = 1;
};

}  // namespace skep::python
