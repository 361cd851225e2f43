#include "filter/predicate.h"

#include <algorithm>
#include <utility>

namespace skep {
namespace {

using End = std::optional<Bound>;

bool StartsBefore(const End& left, const End& right) {
  if (!left || !right) return !left && right;
  const int order = Compare(left->value, right->value);
  return order < 0 || (order == 0 && left->inclusive && !right->inclusive);
}

bool EndsBefore(const End& left, const End& right) {
  if (!left || !right) return left && !right;
  const int order = Compare(left->value, right->value);
  return order < 0 || (order == 0 && !left->inclusive && right->inclusive);
}

bool IsEmpty(const Range& range) {
  if (!range.low || !range.high) return false;
  const int order = Compare(range.low->value, range.high->value);
  return order > 0 || (order == 0 && !(range.low->inclusive && range.high->inclusive));
}

// Whether a range that ends at `high` and a later one that starts at `low` leave nothing out.
bool Meet(const End& high, const End& low) {
  if (!high || !low) return true;
  const int order = Compare(low->value, high->value);
  return order < 0 || (order == 0 && (low->inclusive || high->inclusive));
}

bool LiesBelow(const Range& range, const Value& value) {
  if (!range.high) return false;
  const int order = Compare(range.high->value, value);
  return order < 0 || (order == 0 && !range.high->inclusive);
}

bool LiesAbove(const Range& range, const Value& value) {
  if (!range.low) return false;
  const int order = Compare(range.low->value, value);
  return order > 0 || (order == 0 && !range.low->inclusive);
}

// Whether any of the sorted ranges meets [min, max]; a null end is unbounded.
bool Overlaps(const std::vector<Range>& ranges, const Value* min, const Value* max) {
  const auto first = std::partition_point(ranges.begin(), ranges.end(), [&](const Range& range) {
    return min != nullptr && LiesBelow(range, *min);
  });
  return first != ranges.end() && (max == nullptr || !LiesAbove(*first, *max));
}

}  // namespace

void ColumnStatistics::Merge(const ColumnStatistics& other) {
  may_have_null = may_have_null || other.may_have_null;
  if (!other.may_have_value) return;
  if (!may_have_value) {
    min = other.min;
    max = other.max;
    may_have_value = true;
    return;
  }
  if (min && (!other.min || *other.min < *min)) min = other.min;
  if (max && (!other.max || *max < *other.max)) max = other.max;
}

Predicate::Predicate(std::vector<Range> ranges, bool allows_null) : allows_null_(allows_null) {
  std::erase_if(ranges, IsEmpty);
  std::sort(ranges.begin(), ranges.end(), [](const Range& left, const Range& right) {
    return StartsBefore(left.low, right.low);
  });
  ranges_.clear();
  for (Range& range : ranges) {
    if (ranges_.empty() || !Meet(ranges_.back().high, range.low)) {
      ranges_.push_back(std::move(range));
    } else if (EndsBefore(ranges_.back().high, range.high)) {
      ranges_.back().high = std::move(range.high);
    }
  }
}

Predicate Predicate::OneOf(std::vector<Value> values) {
  const bool allows_null = std::erase(values, Value()) > 0;
  std::vector<Range> ranges(values.size());
  for (size_t i = 0; i < values.size(); ++i) {
    ranges[i].low = Bound{values[i]};
    ranges[i].high = Bound{std::move(values[i])};
  }
  return {std::move(ranges), allows_null};
}

Predicate Predicate::And(const Predicate& other) const {
  std::vector<Range> shared;
  auto left = ranges_.begin();
  auto right = other.ranges_.begin();
  while (left != ranges_.end() && right != other.ranges_.end()) {
    const bool left_ends_first = EndsBefore(left->high, right->high);
    shared.push_back({StartsBefore(left->low, right->low) ? right->low : left->low,
                      left_ends_first ? left->high : right->high});
    ++(left_ends_first ? left : right);
  }
  return {std::move(shared), allows_null_ && other.allows_null_};
}

Predicate Predicate::Or(const Predicate& other) const {
  std::vector<Range> either = ranges_;
  either.insert(either.end(), other.ranges_.begin(), other.ranges_.end());
  return {std::move(either), allows_null_ || other.allows_null_};
}

bool Predicate::AllowsAll() const {
  return allows_null_ && ranges_.size() == 1 && !ranges_[0].low && !ranges_[0].high;
}

bool Predicate::Allows(const Value& value) const {
  return value.IsNull() ? allows_null_ : Overlaps(ranges_, &value, &value);
}

bool Predicate::MayMatch(const ColumnStatistics& statistics) const {
  if (allows_null_ && statistics.may_have_null) return true;
  return statistics.may_have_value && Overlaps(ranges_, statistics.min ? &*statistics.min : nullptr,
                                               statistics.max ? &*statistics.max : nullptr);
}

std::optional<std::vector<Value>> Predicate::Points() const {
  if (allows_null_) return std::nullopt;
  std::vector<Value> points;
  for (const Range& range : ranges_) {
    if (!range.low || !range.high || range.low->value != range.high->value) return std::nullopt;
    points.push_back(range.low->value);
  }
  return points;
}

}  // namespace skep
