#include "types/value.h"

#include <algorithm>
#include <cmath>

namespace skep {
namespace {

template <typename T>
int Order(const T& left, const T& right) {
  return static_cast<int>(right < left) - static_cast<int>(left < right);
}

int Order(double left, double right) {
  if (std::isnan(left) || std::isnan(right)) return Order(std::isnan(left), std::isnan(right));
  return Order<double>(left, right);
}

int Order(const std::string& left, const std::string& right) {
  return Order(left.compare(right), 0);
}

int Order(const std::vector<Value>& left, const std::vector<Value>& right) {
  for (size_t i = 0; i < std::min(left.size(), right.size()); ++i) {
    if (const int order = Compare(left[i], right[i])) return order;
  }
  return Order(left.size(), right.size());
}

}  // namespace

Value::Value(Data data) : data_(std::move(data)) {}
Value::Value(const Value& other) = default;
Value::Value(Value&& other) noexcept = default;
Value& Value::operator=(const Value& other) = default;
Value& Value::operator=(Value&& other) noexcept = default;
Value::~Value() = default;

int Compare(const Value& left, const Value& right) {
  if (left.data_.index() != right.data_.index()) {
    return Order(left.data_.index(), right.data_.index());
  }
  return std::visit(
      [&]<typename T>(const T& held) { return Order(held, std::get<T>(right.data_)); }, left.data_);
}

}  // namespace skep
