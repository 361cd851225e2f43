#include "engine/totalling/shape_totals.h"

#include <duckdb/storage/buffer_manager.hpp>

#include "vector/lasting_dictionary.h"

namespace skep {

ShapeTotals::ShapeTotals(duckdb::ClientContext& context,
                         const duckdb::BoundAggregateExpression& shape, size_t count,
                         bool is_extreme)
    : totals_(shape, count, duckdb::BufferAllocator::Get(context)),
      fresh_(is_extreme ? count : 0),
      executor_(context) {
  const auto& arguments = shape.GetChildren();
  if (arguments.size() == 1 &&
      arguments[0]->GetExpressionClass() == duckdb::ExpressionClass::BOUND_REF) {
    return;
  }
  duckdb::vector<duckdb::LogicalType> types;
  for (const auto& argument : arguments) {
    executor_.AddExpression(*argument);
    types.push_back(argument->GetReturnType());
  }
  arguments_.Initialize(context, types);
}

void ShapeTotals::Add(size_t total, Vector& values, idx_t rows) {
  if (!executor_.expressions.empty()) return AddComputed(total, values, rows);
  if (fresh_.empty() || !HasLastingDictionary(values))
    return totals_.Add(total, {&values, 1}, rows);
  Vector fresh = fresh_[total].Among(values, rows);
  if (fresh.size() > 0) totals_.Add(total, {&fresh, 1}, fresh.size());
}

void ShapeTotals::AddComputed(size_t total, const Vector& values, idx_t rows) {
  if (column_.data.empty()) column_.data.emplace_back(values.GetType(), nullptr);
  column_.data[0].Reference(values);
  // The executor computes a whole dictionary anew each time that the column changes.
  if (HasLastingDictionary(values) && duckdb::DictionaryVector::Child(values).size() > rows) {
    column_.data[0].Flatten();
  }
  column_.SetCardinalityUnsafe(rows);
  arguments_.Reset();
  executor_.Execute(column_, arguments_);
  totals_.Add(total, arguments_.data, rows);
}

}  // namespace skep
