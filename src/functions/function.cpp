#include "functions/function.h"

#include "functions/declare.h"
#include "types/calendar.h"
#include "types/cast.h"
#include "types/value_text.h"

namespace skep {
namespace {

bool IsOn(const CallContext& context, std::string_view key, bool fallback) {
  return context.settings == nullptr ? fallback : context.settings->GetBool(key, fallback);
}

// TimestampCastRestrictorResolver and GenericUDFTimestamp. Casts to DECIMAL escape both.
bool MixesTimeAndNumber(const Type& from, const Type& to) {
  if (to.Is(kTimestamp)) return from.IsNumeric();
  return from.IsTemporal() && (to.IsInteger() || to.IsFloating() || to.Is(kBoolean));
}

KernelPtr PrintingKernel(const Type& type, const TimeZone& zone) {
  return PerValueRow({type}, kString, [=](std::span<const Value> row) {
    if (row[0].IsNull()) return Value();
    std::string text;
    AppendCell(row[0], type, zone, text);
    return Value::Bytes(std::move(text));
  });
}

}  // namespace

Binding BindCast(const Type& from, const Type& to, const CallContext& context) {
  // Only a query may ask for this; a file whose column is nested does not match a STRING.
  if (from.IsNested() && to.Is(kString)) return Strict({}, to, PrintingKernel(from, context.zone));
  if (!CanCast(from, to)) {
    throw Error(ErrorCode::kWrongArguments, "Cannot cast {} to {}", from, to);
  }
  if (MixesTimeAndNumber(from, to) && IsOn(context, "hive.strict.timestamp.conversion", true)) {
    throw Error(ErrorCode::kWrongArguments, "Casting {} to {} is prohibited", from, to)
        .Remedy("Allow it with SET hive.strict.timestamp.conversion=false.");
  }
  if (to.Is(kTimestamp) && (from.IsInteger() || from.Is(kBoolean)) &&
      IsOn(context, "hive.int.timestamp.conversion.in.seconds", false)) {
    return Strict({}, to,
                  PerRow([](int64_t seconds) { return Int128{seconds} * kNanosPerSecond; }));
  }
  return Strict({}, to, CastKernel(from, to, context.zone));
}

Value Evaluate(const Kernel& kernel, std::span<const Argument> constants, const Type& result) {
  DataChunk arguments;
  for (const Argument& argument : constants) {
    Vector& vector = arguments.data.emplace_back(PhysicalType(argument.type), idx_t{1});
    SetConstant(argument.constant.value_or(Value()), argument.type, 1, vector);
  }
  arguments.SetCardinalityUnsafe(1);
  Vector vector(PhysicalType(result), 1);
  kernel.Instantiate()(arguments, vector);
  duckdb::FlatVector::SetSize(vector, 1);
  Row values;
  ReadValues(vector, result, 1, values);
  return std::move(values[0]);
}

}  // namespace skep
