#pragma once

#include <algorithm>
#include <utility>

#include "vector/kernel.h"

namespace skep {

// A kernel of one argument, for use inside another. Each copy has a body of its own.
class InnerKernel {
 public:
  // A null kernel leaves the values as they are.
  InnerKernel(const KernelPtr& kernel, duckdb::LogicalType result)
      : body_(kernel ? kernel->Instantiate() : nullptr), result_(std::move(result)) {}

  // Gives a flat vector. There may be more rows than a batch has.
  Vector operator()(const Vector& argument, idx_t count) {
    Vector result = body_ ? Vector(result_, std::max<idx_t>(count, 1)) : Vector::Ref(argument);
    if (body_ && count > 0) {
      DataChunk arguments;
      arguments.data.push_back(Vector::Ref(argument));
      arguments.SetCardinalityUnsafe(count);
      body_(arguments, result);
    }
    result.Flatten();
    return result;
  }

 private:
  Kernel::Body body_;
  duckdb::LogicalType result_;
};

}  // namespace skep
