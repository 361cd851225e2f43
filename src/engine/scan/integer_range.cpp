#include "engine/scan/integer_range.h"

#include <duckdb/planner/expression/bound_comparison_expression.hpp>
#include <duckdb/planner/expression/bound_conjunction_expression.hpp>
#include <duckdb/planner/expression/bound_constant_expression.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>

#include "engine/scan/row_lists.h"

namespace skep {

using duckdb::ExpressionClass;
using duckdb::ExpressionType;

std::optional<IntegerRange> IntegerRange::Of(const duckdb::Expression& condition) {
  IntegerRange range;
  return range.Restrict(condition) && range.low_ <= range.high_ ? std::optional(range)
                                                                : std::nullopt;
}

bool IntegerRange::Restrict(const duckdb::Expression& condition) {
  using Compare = duckdb::BoundComparisonExpression;
  const ExpressionType type = condition.GetExpressionType();
  if (type == ExpressionType::CONJUNCTION_AND) {
    return std::ranges::all_of(condition.Cast<duckdb::BoundConjunctionExpression>().GetChildren(),
                               [&](const auto& part) { return Restrict(*part); });
  }
  if (!Compare::IsComparison(condition)) return false;
  const auto& call = condition.Cast<duckdb::BoundFunctionExpression>();
  if (Compare::Left(call).GetExpressionClass() != ExpressionClass::BOUND_REF ||
      Compare::Right(call).GetExpressionClass() != ExpressionClass::BOUND_CONSTANT) {
    return false;
  }
  const auto& constant = Compare::Right(call).Cast<duckdb::BoundConstantExpression>().GetValue();
  const duckdb::PhysicalType storage = constant.type().InternalType();
  is_wide_ = storage == duckdb::PhysicalType::INT64;
  if (constant.IsNull() || (!is_wide_ && storage != duckdb::PhysicalType::INT32)) return false;
  if (!is_wide_) {
    low_ = std::max<Int128>(low_, INT32_MIN);
    high_ = std::min<Int128>(high_, INT32_MAX);
  }
  const Int128 value =
      is_wide_ ? constant.GetValueUnsafe<int64_t>() : constant.GetValueUnsafe<int32_t>();
  switch (type) {
    case ExpressionType::COMPARE_EQUAL:
      high_ = std::min(high_, value);
      [[fallthrough]];
    case ExpressionType::COMPARE_GREATERTHANOREQUALTO:
      low_ = std::max(low_, value);
      return true;
    case ExpressionType::COMPARE_GREATERTHAN:
      low_ = std::max(low_, value + 1);
      return true;
    case ExpressionType::COMPARE_LESSTHANOREQUALTO:
      high_ = std::min(high_, value);
      return true;
    case ExpressionType::COMPARE_LESSTHAN:
      high_ = std::min(high_, value - 1);
      return true;
    default:
      return false;
  }
}

idx_t IntegerRange::Select(const Vector& values, idx_t count,
                           duckdb::SelectionVector& passed) const {
  passed.Initialize(count);
  const auto list = [&]<typename T>(T /*zero*/) {
    return ListInRange(reinterpret_cast<const T*>(duckdb::FlatVector::GetData(values)), count,
                       static_cast<T>(low_), static_cast<T>(high_ - low_), passed.data());
  };
  return KeepValid(duckdb::FlatVector::Validity(values).GetData(), passed.data(),
                   is_wide_ ? list(uint64_t{}) : list(uint32_t{}));
}

}  // namespace skep
