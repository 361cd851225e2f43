#pragma once

#include <span>
#include <vector>

namespace skep {

// Puts at each of the positions the value that sorting would, with NaN highest, in
// n log(positions) steps.
void SortAt(std::span<double> values, std::vector<size_t> positions);

}  // namespace skep
