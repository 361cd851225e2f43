#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "vector/physical.h"

namespace skep {

// Of one column's dictionary vectors, the entries that no earlier row has had.
class FreshEntries {
 public:
  // `values` has a lasting dictionary.
  Vector Among(Vector& values, idx_t rows);

 private:
  std::string dictionary_;
  std::vector<uint8_t> is_seen_;
};

}  // namespace skep
