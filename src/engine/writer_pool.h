#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "engine/engine.h"
#include "vector/kernel.h"

namespace skep {

// Lets DuckDB's threads write rows as they produce them. As a kernel, it hands its arguments to a
// writer that the calling thread has borrowed, and gives true.
class WriterPool final : public Kernel {
 public:
  explicit WriterPool(const Engine::WriterFactory& factory) : factory_(factory) {}

  Body Instantiate() const override;
  // For when no thread is writing. Returns the number of rows written.
  int64_t Close();

 private:
  ChunkWriter* Borrow(const ChunkWriter* preferred) const;

  const Engine::WriterFactory& factory_;
  mutable std::mutex mutex_;
  mutable std::vector<std::unique_ptr<ChunkWriter>> writers_;
  mutable std::vector<ChunkWriter*> idle_;
  mutable std::atomic<int64_t> rows_ = 0;
};

}  // namespace skep
