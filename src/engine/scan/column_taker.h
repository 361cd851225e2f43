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
    // Whether TakeUnread can ever succeed.
    virtual bool HeedsStatistics(size_t index) const = 0;
    // Takes some rows of a section without their values, if its statistics tell enough.
    virtual bool TakeUnread(size_t index, const ColumnStatistics& section, idx_t rows) = 0;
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
