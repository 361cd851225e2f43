#pragma once

#include <cstdint>
#include <limits>
#include <set>

namespace skep {

// The state of a sequence of ids at one moment. By default every id has committed.
struct ValidIds {
  int64_t high_water_mark = std::numeric_limits<int64_t>::max();
  std::set<int64_t> open;
  std::set<int64_t> aborted;

  bool IsCommitted(int64_t id) const { return AllCommitted(id, id); }
  // Both ends count.
  bool AllCommitted(int64_t first, int64_t last) const;
  bool AnyCommitted(int64_t first, int64_t last) const;
  // Every id up to this one has committed or been aborted.
  int64_t LastSettled() const { return open.empty() ? high_water_mark : *open.begin() - 1; }
};

// What one snapshot sees of one table.
struct Visibility {
  ValidIds writes;        // the table's write ids
  ValidIds transactions;  // the warehouse's, for the folders of compactions
};

}  // namespace skep
