#include "filter/predicate.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <limits>

namespace skep {
namespace {

// Bounds are whole numbers up to this, and probes step by halves, so they land in every gap.
constexpr int kLargest = 8;

struct Model {
  std::vector<Range> ranges;
  bool allows_null = false;

  Predicate Build() const { return {ranges, allows_null}; }

  bool Allows(const Value& value) const {
    if (value.IsNull()) return allows_null;
    return std::ranges::any_of(ranges, [&](const Range& range) {
      const auto& [low, high] = range;
      return (!low || low->value < value || (low->inclusive && low->value == value)) &&
             (!high || value < high->value || (high->inclusive && high->value == value));
    });
  }
};

bool Coin() { return *rc::gen::element(false, true); }
int Below(int limit) { return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(0, limit)); }

std::optional<Bound> AnyEnd() {
  if (Below(6) == 0) return std::nullopt;
  return Bound{Value::Real(Below(kLargest)), Coin()};
}

Model AnyModel() {
  Model model{.allows_null = Coin()};
  for (int left = Below(5); left > 0; --left) model.ranges.push_back({AnyEnd(), AnyEnd()});
  return model;
}

std::vector<Value> Probes() {
  std::vector<Value> probes(1);
  for (int half = -1; half <= 2 * kLargest; ++half) probes.push_back(Value::Real(half / 2.0));
  return probes;
}

ColumnStatistics StatisticsOf(const Value& value) {
  if (value.IsNull()) return {.may_have_value = false};
  return {.min = value, .max = value, .may_have_null = false};
}

TEST(Predicate, AgreesWithItsRangesUnderAndAndOr) {
  EXPECT_TRUE(rc::check([] {
    const Model left = AnyModel();
    const Model right = AnyModel();
    const Predicate both = left.Build().And(right.Build());
    const Predicate either = left.Build().Or(right.Build());
    bool allows_all = true;
    for (const Value& probe : Probes()) {
      RC_ASSERT(left.Build().Allows(probe) == left.Allows(probe));
      RC_ASSERT(both.Allows(probe) == (left.Allows(probe) && right.Allows(probe)));
      RC_ASSERT(either.Allows(probe) == (left.Allows(probe) || right.Allows(probe)));
      allows_all = allows_all && either.Allows(probe);
    }
    RC_ASSERT(either.AllowsAll() == allows_all);
  }));
}

TEST(Predicate, SkipsExactlyWhatMergedStatisticsRuleOut) {
  EXPECT_TRUE(rc::check([] {
    const Model model = AnyModel();
    ColumnStatistics merged{.may_have_null = false, .may_have_value = false};
    for (int left = Below(4); left > 0; --left) {
      const Value value = Below(4) == 0 ? Value() : Value::Real(Below(kLargest));
      merged.Merge(StatisticsOf(value));
      RC_ASSERT(Predicate::OneOf({value}).MayMatch(merged));
    }
    const bool matches = std::ranges::any_of(Probes(), [&](const Value& probe) {
      const bool possible =
          probe.IsNull() ? merged.may_have_null
                         : merged.may_have_value && !(probe < merged.min) && !(merged.max < probe);
      return possible && model.Allows(probe);
    });
    RC_ASSERT(model.Build().MayMatch(merged) == matches);
  }));
}

TEST(Predicate, AnUnknownBoundStaysUnknown) {
  ColumnStatistics statistics = StatisticsOf(Value::Integer(5));
  statistics.Merge({.min = Value::Integer(3), .may_have_null = false});
  EXPECT_TRUE(Predicate::OneOf({Value::Integer(1000)}).MayMatch(statistics));
  EXPECT_FALSE(Predicate::OneOf({Value::Integer(2)}).MayMatch(statistics));
}

TEST(Predicate, NanIsAboveEveryNumber) {
  const Predicate positive({{.low = Bound{Value::Real(0), false}}}, false);
  EXPECT_TRUE(positive.Allows(Value::Real(std::numeric_limits<double>::quiet_NaN())));
}

TEST(Predicate, ListsPointsOnlyWhenNothingElseIsAllowed) {
  const Value one = Value::Integer(1);
  const Value two = Value::Integer(2);
  EXPECT_TRUE(Predicate::OneOf({two, one, two}).Points() == std::vector({one, two}));
  EXPECT_FALSE(Predicate::OneOf({one, Value()}).Points());
  EXPECT_FALSE(Predicate({{Bound{one}, Bound{two}}}, false).Points());
  EXPECT_FALSE(Predicate().Points());
}

}  // namespace
}  // namespace skep
