#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <random>

#include "functions/function.h"

// The percentiles select their values. These tests sort them instead.
namespace skep {
namespace {

using Numbers = std::vector<double>;

Argument ArrayOf(const Numbers& numbers) {
  Row items;
  for (const double number : numbers) items.push_back(Value::Real(number));
  return {Type::Array(TypeKind::kDouble), Value::Items(std::move(items))};
}

// Checks the aggregate against `expected(sorted values, fraction)`.
template <typename Expected>
bool Agrees(std::string_view name, Expected expected) {
  return rc::check([&](uint32_t seed) {
    std::mt19937 random(seed);
    Numbers values(1 + random() % 200);
    const uint64_t different = 1 + random() % 300;
    for (double& value : values) value = static_cast<double>(random() % different) / 4 - 9;
    Numbers fractions(1 + random() % 9);
    for (double& fraction : fractions) fraction = static_cast<double>(1 + random() % 19) / 20;

    const CallContext context;
    const Binding binding = FindFunction(name)->bind(
        {.name = name, .arguments = {{TypeKind::kDouble}, ArrayOf(fractions)}, .context = context});
    const Value answers = Evaluate(*binding.kernel, std::array{ArrayOf(values)}, binding.result);
    std::ranges::sort(values);
    for (size_t i = 0; i < fractions.size(); ++i) {
      RC_ASSERT(answers.items()[i].real() == expected(values, fractions[i]));
    }
  });
}

TEST(Percentiles, ContinuousInterpolatesBetweenNeighbours) {
  EXPECT_TRUE(Agrees("percentile_cont", [](const Numbers& sorted, double fraction) {
    const double at = static_cast<double>(sorted.size() - 1) * fraction;
    const double low = sorted[static_cast<size_t>(std::floor(at))];
    const double high = sorted[static_cast<size_t>(std::ceil(at))];
    return low == high ? low : (std::ceil(at) - at) * low + (at - std::floor(at)) * high;
  }));
}

TEST(Percentiles, DiscreteTakesTheLaterNeighbour) {
  EXPECT_TRUE(Agrees("percentile_disc", [](const Numbers& sorted, double fraction) {
    return sorted[static_cast<size_t>(
        std::ceil(static_cast<double>(sorted.size() - 1) * fraction))];
  }));
}

// As NumericHistogram.quantile, with a bin for each different value.
TEST(Percentiles, ApproximateInterpolatesWithinABin) {
  EXPECT_TRUE(Agrees("percentile_approx", [](const Numbers& sorted, double fraction) {
    std::map<double, double> heights;
    for (const double value : sorted) ++heights[value];
    const auto total = static_cast<double>(sorted.size());
    double below = 0;
    auto bin = heights.begin();
    for (; (below + bin->second) / total < fraction; ++bin) below += bin->second;
    if (bin == heights.begin()) return bin->first;
    const double previous = std::prev(bin)->first;
    return previous + (fraction * total - below) * (bin->first - previous) / bin->second;
  }));
}

}  // namespace
}  // namespace skep
