#pragma once

#include <optional>
#include <vector>

#include "types/value.h"

namespace skep {

// What is known of one column in a file, stripe or page. Bounds need not be values that occur.
// A reader leaves out whatever it cannot trust, such as a float maximum that may ignore NaN.
struct ColumnStatistics {
  std::optional<Value> min;
  std::optional<Value> max;
  bool may_have_null = true;
  bool may_have_value = true;

  // Widens these statistics to cover the rows of `other` too.
  void Merge(const ColumnStatistics& other);
};

struct Bound {
  Value value;
  bool inclusive = true;
};

// An absent end is unbounded.
struct Range {
  std::optional<Bound> low;
  std::optional<Bound> high;
};

// The values of one column that may pass a filter. It only ever decides what to skip, so it may
// allow more than the filter does.
class Predicate {
 public:
  Predicate() = default;  // allows everything
  // The ranges may overlap and come in any order.
  Predicate(std::vector<Range> ranges, bool allows_null);
  static Predicate OneOf(std::vector<Value> values);

  Predicate And(const Predicate& other) const;
  Predicate Or(const Predicate& other) const;

  bool AllowsAll() const;
  bool Allows(const Value& value) const;
  bool MayMatch(const ColumnStatistics& statistics) const;
  // The allowed values, if they are single points and NULL is not one: what a bloom filter can
  // test.
  std::optional<std::vector<Value>> Points() const;

 private:
  std::vector<Range> ranges_ = {Range{}};  // sorted and disjoint
  bool allows_null_ = true;
};

}  // namespace skep
