#pragma once

#include <algorithm>
#include <span>
#include <vector>

namespace skep {

namespace selection_detail {

template <typename Before>
void Place(std::span<double> values, size_t begin, size_t end, std::span<const size_t> positions,
           Before before) {
  if (positions.empty()) return;
  const size_t half = positions.size() / 2;
  const size_t middle = positions[half];
  double* const data = values.data();
  if (middle + 1 == end) {
    std::swap(*std::max_element(data + begin, data + end, before), data[middle]);
  } else {
    std::nth_element(data + begin, data + middle, data + end, before);
  }
  Place(values, begin, middle, positions.first(half), before);
  Place(values, middle + 1, end, positions.subspan(half + 1), before);
}

}  // namespace selection_detail

// Puts at each of the positions the value that sorting would, in n log(positions) steps.
template <typename Before>
void SortAt(std::span<double> values, std::vector<size_t> positions, Before before) {
  std::ranges::sort(positions);
  positions.erase(std::ranges::unique(positions).begin(), positions.end());
  selection_detail::Place(values, 0, values.size(), positions, before);
}

}  // namespace skep
