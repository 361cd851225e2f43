#include "functions/aggregates/selection.h"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <cmath>

namespace skep {
namespace {

void Place(double* values, size_t begin, size_t end, std::span<const size_t> positions) {
  if (positions.empty()) return;
  const size_t half = positions.size() / 2;
  const size_t middle = positions[half];
  hwy::VQSelect(values + begin, end - begin, middle - begin, hwy::SortAscending());
  Place(values, begin, middle, positions.first(half));
  Place(values, middle + 1, end, positions.subspan(half + 1));
}

}  // namespace

void SortAt(std::span<double> values, std::vector<size_t> positions) {
  // Highway gives no place to NaN in a selection.
  const auto not_numbers = std::ranges::partition(values, [](double x) { return !std::isnan(x); });
  const size_t numbers = values.size() - not_numbers.size();
  std::erase_if(positions, [&](size_t position) { return position >= numbers; });
  std::ranges::sort(positions);
  positions.erase(std::ranges::unique(positions).begin(), positions.end());
  Place(values.data(), 0, numbers, positions);
}

}  // namespace skep
