#include "engine/writer_pool.h"

#include "common/parallel.h"

namespace skep {

ChunkWriter* WriterPool::Borrow(const ChunkWriter* preferred) const {
  const std::scoped_lock lock(mutex_);
  if (idle_.empty()) idle_.push_back(writers_.emplace_back(factory_()).get());
  // Taking back its last writer keeps a thread's runs of rows together, which statistics need.
  auto found = std::ranges::find(idle_, preferred);
  if (found == idle_.end()) --found;
  ChunkWriter* writer = *found;
  idle_.erase(found);
  return writer;
}

Kernel::Body WriterPool::Instantiate() const {
  return
      [this, writer = static_cast<ChunkWriter*>(nullptr)](DataChunk& rows, Vector& result) mutable {
        if (rows.size() > 0) {
          writer = Borrow(writer);
          writer->Write(rows);
          const std::scoped_lock lock(mutex_);
          idle_.push_back(writer);
        }
        rows_ += static_cast<int64_t>(rows.size());
        SetConstant(Value::Boolean(true), TypeKind::kBoolean, rows.size(), result);
      };
}

int64_t WriterPool::Close() {
  ParallelFor(writers_.size(), [&](size_t i) { writers_[i]->Close(); });
  return rows_;
}

}  // namespace skep
