#include "engine/totalling/shape_totals.h"

#include <duckdb/storage/buffer_manager.hpp>

#include "vector/flat.h"
#include "vector/lasting_dictionary.h"

namespace skep {

using duckdb::DictionaryVector;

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
  if (arguments.size() == 1 && !arguments[0]->CanThrow()) by_entry_.resize(count);
}

void ShapeTotals::Add(size_t total, Vector& values, idx_t rows) {
  const bool has_entries = HasLastingDictionary(values);
  if (has_entries && !fresh_.empty()) {
    Vector fresh = fresh_[total].Among(values, rows);
    if (fresh.size() > 0) totals_.Add(total, {&fresh, 1}, fresh.size());
  } else if (executor_.expressions.empty()) {
    totals_.Add(total, {&values, 1}, rows);
  } else if (has_entries && !by_entry_.empty() && KnowsEntries(by_entry_[total], values, rows)) {
    Vector arguments(*by_entry_[total].arguments, DictionaryVector::SelVector(values), rows);
    totals_.Add(total, {&arguments, 1}, rows);
  } else {
    Compute(Flat(values), rows);
    totals_.Add(total, arguments_.data, rows);
  }
}

// The executor keeps results for one dictionary only, and the columns take turns in it.
bool ShapeTotals::KnowsEntries(ByEntry& known, const Vector& values, idx_t rows) {
  if (const std::string& id = DictionaryVector::DictionaryId(values); id != known.dictionary) {
    known = {.dictionary = id};
  }
  if (known.arguments) return true;
  const Vector& entries = DictionaryVector::Child(values);
  known.rows_met += rows;
  if (2 * known.rows_met < entries.size()) return false;
  known.arguments = std::make_unique<Vector>(arguments_.data[0].GetType(), entries.size());
  for (idx_t first = 0; first < entries.size(); first += kBatchRows) {
    const idx_t count = std::min(kBatchRows, entries.size() - first);
    Compute(Vector(entries, first, first + count), count);
    known.arguments->Append(arguments_.data[0], count);
  }
  return true;
}

void ShapeTotals::Compute(const Vector& values, idx_t rows) {
  if (column_.data.empty()) column_.data.emplace_back(values.GetType(), nullptr);
  column_.data[0].Reference(values);
  column_.SetCardinalityUnsafe(rows);
  arguments_.Reset();
  executor_.Execute(column_, arguments_);
}

}  // namespace skep
