#pragma once

#include <mutex>

#include "filter/predicate.h"

namespace skep {

// The least or the greatest value of a column that any thread has met.
class Extreme {
 public:
  explicit Extreme(bool is_greatest) : is_greatest_(is_greatest) {}

  void Note(Value value) {
    const std::scoped_lock lock(mutex_);
    if (!value.IsNull() && IsBeatenBy(value)) best_ = std::move(value);
  }

  bool MayBeBeatenIn(const ColumnStatistics& rows) const {
    const std::optional<Value>& bound = is_greatest_ ? rows.max : rows.min;
    const std::scoped_lock lock(mutex_);
    return rows.may_have_value && (!bound || IsBeatenBy(*bound));
  }

 private:
  bool IsBeatenBy(const Value& value) const {
    return best_.IsNull() || (is_greatest_ ? best_ < value : value < best_);
  }

  bool is_greatest_;
  mutable std::mutex mutex_;
  Value best_;
};

}  // namespace skep
