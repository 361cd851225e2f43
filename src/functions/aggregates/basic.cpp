#include <algorithm>

#include "functions/aggregates/parts.h"
#include "functions/families.h"
#include "functions/nested/vectors.h"
#include "functions/order_key.h"
#include "types/decimal.h"

namespace skep {
namespace {

Binding TotalOfFirstArgument(Accumulator accumulator, const Type& type) {
  return {.result = type, .parts = {{accumulator, {AggregateInput()}, type}}, .may_fail = false};
}

// Packs the arguments into a struct that is NULL if any of them is.
void PackUnlessNull(DataChunk& arguments, Vector& result) {
  const idx_t count = arguments.size();
  auto& fields = duckdb::StructVector::GetEntries(result);
  for (size_t i = 0; i < fields.size(); ++i) {
    duckdb::VectorOperations::Copy(arguments.data[i], fields[i], count, 0, 0);
  }
  for (const Vector& field : fields) {
    for (idx_t row = 0; row < count; ++row) {
      if (duckdb::FlatVector::IsNull(field, row)) duckdb::FlatVector::SetNull(result, row, true);
    }
  }
}

Binding BindCount(const Call& call) {
  Binding binding = TotalOfFirstArgument(Accumulator::kCount, kBigInt);
  if (call.arguments.empty()) binding.parts = {{Accumulator::kCountRows, {}, kBigInt}};
  if (call.arguments.size() <= 1) return binding;
  if (!call.distinct) {
    throw Error(ErrorCode::kWrongArgumentCount, "count takes several arguments only with DISTINCT");
  }
  std::vector<Field> fields;
  for (const Argument& argument : call.arguments) {
    fields.push_back({fmt::format("col{}", fields.size() + 1), argument.type});
  }
  binding.parts[0].inputs = {{.kernel = MakeKernel(PackUnlessNull), .type = Type::Struct(fields)}};
  return binding;
}

bool IsExact(const Type& type) { return type.IsInteger() || type.Is(kDecimal); }

Binding BindSum(const Call& call) {
  ExpectCount(call, 1);
  const Type& type = call.arguments[0].type;
  if (!IsExact(type)) {
    Binding binding = TotalOfFirstArgument(Accumulator::kSum, kDouble);
    binding.arguments = {MeasurableType(call, 0)};
    binding.parts[0].inputs = {AsDouble(binding.arguments[0])};
    return binding;
  }
  Binding binding =
      TotalOfFirstArgument(Accumulator::kSum, Type::Decimal(Type::kMaxPrecision, type.scale()));
  if (type.IsInteger()) {
    binding.result = kBigInt;
    binding.kernel = PerRow([](Int128 sum) { return static_cast<int64_t>(sum); });
    return binding;
  }
  const int precision = std::min(type.precision() + 10, Type::kMaxPrecision);
  binding.result = Type::Decimal(precision, type.scale());
  binding.kernel = PerRow([precision](Int128 sum) {
    return FitsPrecision(sum, precision) ? std::optional(sum) : std::nullopt;
  });
  return binding;
}

Binding BindAverage(const Call& call) {
  ExpectCount(call, 1);
  if (IsExact(call.arguments[0].type)) return AverageOf({}, call.arguments[0].type);
  const Type measurable = MeasurableType(call, 0);
  Binding binding = AverageOf(AsDouble(measurable), kDouble);
  binding.arguments = {measurable};
  return binding;
}

bool HoldsMap(const Type& type) {
  return type.Is(kMap) || std::ranges::any_of(type.children(), HoldsMap, &Field::type);
}

Binder Extreme(Accumulator accumulator) {
  return [accumulator](const Call& call) {
    ExpectCount(call, 1);
    if (HoldsMap(call.arguments[0].type)) RejectArgument(call, 0, "of a type that has an order");
    const Type& type = call.arguments[0].type;
    // GenericUDAFMin takes a NULL inside a value as highest, which is the engine's own order.
    const bool needs_key = type.IsNested() && accumulator == Accumulator::kMax;
    return needs_key ? BindNestedExtreme(accumulator, type)
                     : TotalOfFirstArgument(accumulator, type);
  };
}

void EmptyListForNull(DataChunk& totals, Vector& result) {
  CopyRanges(totals.data[0], totals.size(), result);
  SetElements(result, ElementsOf(totals.data[0]));
}

Binder Collecting(Accumulator accumulator) {
  return [accumulator](const Call& call) {
    ExpectCount(call, 1);
    Binding binding = TotalOfFirstArgument(accumulator, Type::Array(call.arguments[0].type));
    binding.kernel = MakeKernel(EmptyListForNull);
    return binding;
  };
}

}  // namespace

void AddBasicAggregates(std::vector<Function>& functions) {
  constexpr FunctionKind kKind = FunctionKind::kAggregate;
  functions.push_back(
      {.name = "count",
       .kind = kKind,
       .signature = "count(*), count(x), count(DISTINCT x, ...)",
       .doc = "The number of rows, of values that are not NULL, or of different such values.",
       .examples = {{"count(x) FROM (SELECT explode(array(1, NULL, 3)) AS x) t", "2"}},
       .bind = BindCount});
  functions.push_back(
      {.name = "sum",
       .kind = kKind,
       .signature = "sum(x)",
       .doc = "The total. That of integers is a BIGINT, which wraps; that of decimals has ten more "
              "digits, and is NULL on overflow.",
       .examples = {{"sum(x) FROM (SELECT explode(array(1.5, 2.25)) AS x) t", "3.75"}},
       .bind = BindSum});
  functions.push_back(
      {.name = "avg",
       .kind = kKind,
       .signature = "avg(x)",
       .doc = "The mean: a DOUBLE or, of decimals, a decimal with up to four more fraction digits.",
       .examples = {{"avg(x) FROM (SELECT explode(array(1, 2)) AS x) t", "1.5"}},
       .bind = BindAverage});
  functions.push_back({.name = "min",
                       .kind = kKind,
                       .signature = "min(x)",
                       .doc = "The lowest value.",
                       .examples = {{"min(x) FROM (SELECT explode(array(2, 1)) AS x) t", "1"}},
                       .bind = Extreme(Accumulator::kMin)});
  functions.push_back({.name = "max",
                       .kind = kKind,
                       .signature = "max(x)",
                       .doc = "The highest value. NaN is higher than any number.",
                       .examples = {{"max(x) FROM (SELECT explode(array(2, 1)) AS x) t", "2"}},
                       .bind = Extreme(Accumulator::kMax)});
  functions.push_back(
      {.name = "collect_list",
       .kind = kKind,
       .signature = "collect_list(x)",
       .doc = "An array of the values that are not NULL.",
       .examples = {{"collect_list(x) FROM (SELECT explode(array(1, NULL, 1)) AS x) t", "[1,1]"}},
       .bind = Collecting(Accumulator::kListOfValues)});
  functions.push_back(
      {.name = "collect_set",
       .kind = kKind,
       .signature = "collect_set(x)",
       .doc = "An array of the different values that are not NULL.",
       .examples = {{"collect_set(x) FROM (SELECT explode(array(1, NULL, 1)) AS x) t", "[1]"}},
       .bind = Collecting(Accumulator::kSetOfValues)});
}

}  // namespace skep
