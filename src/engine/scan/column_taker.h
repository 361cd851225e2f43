#pragma once

#include <memory>
#include <vector>

#include "filter/predicate.h"
#include "vector/physical.h"

namespace skep {

// Takes some columns of a scan's rows, one after another. The scan then returns only NULLs.
class ColumnTaker {
 public:
  // Each `index` is in columns().
  class Thread {
   public:
    virtual ~Thread() = default;
    // Whether Needs can ever be false.
    virtual bool HeedsBounds(size_t index) const = 0;
    // Whether the rest of a section with these statistics is of any use.
    virtual bool Needs(size_t index, const ColumnStatistics& section) const = 0;
    // The values last only as long as the call.
    virtual void Take(size_t index, Vector& values, idx_t rows) = 0;
  };

  virtual ~ColumnTaker() = default;
  // Positions in the table, each once.
  virtual const std::vector<size_t>& columns() const = 0;
  // Safe on any thread.
  virtual Thread& StartThread() = 0;
};

}  // namespace skep
