#include "functions/numeric/temporal_arithmetic.h"

#include "functions/declare.h"
#include "types/calendar.h"
#include "types/cast_rules.h"
#include "types/coercion.h"

namespace skep {
namespace {

using cast_rules::IfInRange;

bool IsZoneless(const Type& type) { return type.Is(kDate) || type.Is(kTimestamp); }

// For DATE with a number of days, and for two year-month intervals.
KernelPtr CountSum(int sign) {
  return PerRow([sign](int32_t a, int32_t b) { return IfInRange<int32_t>(a + int64_t{sign} * b); });
}

KernelPtr NanosSum(int sign) {
  return PerRow([sign](Int128 a, Int128 b) { return sign > 0 ? a + b : a - b; });
}

Int128 MoveTimestamp(Int128 timestamp, int64_t months) {
  const auto [days, nanos] = SplitNanos(timestamp, kNanosPerDay);
  return MidnightOf(AddMonths(days, months)) + nanos;
}

std::optional<int32_t> MoveDate(int32_t date, int64_t months) {
  return IfInRange<int32_t>(AddMonths(date, months));
}

std::optional<Binding> BindMonths(const Type& left, const Type& right, int64_t sign) {
  if (right.Is(kYearMonthInterval) && left.Is(kDate)) {
    return Strict({}, kDate,
                  PerRow([sign](int32_t date, int32_t n) { return MoveDate(date, sign * n); }));
  }
  if (right.Is(kYearMonthInterval) && left.Is(kTimestamp)) {
    return Strict({}, kTimestamp,
                  PerRow([sign](Int128 at, int32_t n) { return MoveTimestamp(at, sign * n); }));
  }
  if (sign < 0 || !left.Is(kYearMonthInterval) || !IsZoneless(right)) return std::nullopt;
  return Strict({}, right,
                right.Is(kDate)
                    ? PerRow([](int32_t n, int32_t date) { return MoveDate(date, n); })
                    : PerRow([](int32_t n, Int128 at) { return MoveTimestamp(at, n); }));
}

}  // namespace

Binding BindTemporalSum(const Call& call, int sign) {
  const Type& left = call.arguments[0].type;
  const Type& right = call.arguments[1].type;
  if (left.IsInterval() && left == right) {
    return Strict({}, left, left.Is(kYearMonthInterval) ? CountSum(sign) : NanosSum(sign));
  }
  if (left.Is(kDate) && ConvertsImplicitly(right, kInt) && !right.Is(kVoid)) {
    return Strict({}, kDate, CountSum(sign));
  }
  if (IsZoneless(left) && right.Is(kDayTimeInterval)) {
    return Strict({kTimestamp, right}, kTimestamp, NanosSum(sign));
  }
  if (sign > 0 && left.Is(kDayTimeInterval) && IsZoneless(right)) {
    return Strict({left, kTimestamp}, kTimestamp, NanosSum(sign));
  }
  if (sign < 0 && IsZoneless(left) && IsZoneless(right)) {
    return Strict({kTimestamp, kTimestamp}, kDayTimeInterval, NanosSum(sign));
  }
  if (std::optional<Binding> binding = BindMonths(left, right, sign)) return *std::move(binding);
  throw Error(ErrorCode::kWrongArguments, "Cannot compute {} {} {}", left, call.name, right);
}

}  // namespace skep
