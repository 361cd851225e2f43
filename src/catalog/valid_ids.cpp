#include "catalog/valid_ids.h"

#include <algorithm>

namespace skep {
namespace {

size_t CountBetween(const std::set<int64_t>& ids, int64_t first, int64_t last) {
  return std::distance(ids.lower_bound(first), ids.upper_bound(last));
}

}  // namespace

bool ValidIds::AllCommitted(int64_t first, int64_t last) const {
  return last <= high_water_mark && CountBetween(open, first, last) == 0 &&
         CountBetween(aborted, first, last) == 0;
}

bool ValidIds::AnyCommitted(int64_t first, int64_t last) const {
  last = std::min(last, high_water_mark);
  return first <= last && CountBetween(open, first, last) + CountBetween(aborted, first, last) <=
                              static_cast<uint64_t>(last) - static_cast<uint64_t>(first);
}

}  // namespace skep
