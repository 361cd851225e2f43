#pragma once

#include <memory>

#include "engine/cache/packed_column.h"

namespace skep {

// Gathers all the rows of a section's column, in order, and makes a PackedColumn of them.
class ColumnPacker {
 public:
  static bool Takes(const Type& type) { return !type.IsNested() && !type.Is(TypeKind::kVoid); }
  static std::unique_ptr<ColumnPacker> For(const Type& type, size_t rows);
  // What bytes() is before any are added.
  static size_t LeastBytes(const Type& type, size_t rows);

  virtual ~ColumnPacker() = default;
  virtual void Add(const Vector& values, size_t count) = 0;
  // The memory that it holds, which is more than the result takes. It must stay under 4 GiB.
  virtual size_t bytes() const = 0;
  // Throws DuckDB's OutOfMemoryException if there is no room.
  virtual std::shared_ptr<const PackedColumn> Finish(duckdb::BufferManager& buffers) = 0;
};

}  // namespace skep
