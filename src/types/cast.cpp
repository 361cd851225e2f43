#include "types/cast.h"

#include <algorithm>

#include "common/error.h"
#include "types/cast_rules.h"

namespace skep {
namespace {

using enum TypeKind;

template <typename T>
Value ToValue(T value, const Type& type) {
  if constexpr (std::is_same_v<T, bool>) {
    return Value::Boolean(value);
  } else if constexpr (std::is_same_v<T, Int128>) {
    return Value::Wide(value);
  } else if constexpr (std::is_same_v<T, std::string_view>) {
    return Value::Bytes(std::string(value));
  } else if constexpr (std::is_floating_point_v<T>) {
    return Value::Real(value);
  } else {
    return type.Is(kDecimal) ? Value::Wide(value) : Value::Integer(value);
  }
}

template <typename T>
Value ToValue(std::optional<T> value, const Type& type) {
  return value ? ToValue(*value, type) : Value();
}

template <typename T>
T FromValue(const Value& value, const Type& type) {
  if constexpr (std::is_same_v<T, bool>) {
    return value.boolean();
  } else if constexpr (std::is_same_v<T, std::string_view>) {
    return value.bytes();
  } else if constexpr (std::is_floating_point_v<T>) {
    return static_cast<T>(value.real());
  } else {
    const bool is_narrow = type.IsInteger() || type.Is(kDate) || type.Is(kYearMonthInterval);
    return static_cast<T>(is_narrow ? value.integer() : value.wide());
  }
}

template <typename Rule, typename Result, typename T>
Value Apply(const Rule& rule, Result (Rule::* /*call*/)(T) const, const Value& value,
            const Type& from, const Type& to) {
  return ToValue(rule(FromValue<T>(value, from)), to);
}

template <typename Rule, typename T>
Value Apply(const Rule& rule, void (Rule::* /*call*/)(T, std::string&) const, const Value& value,
            const Type& from, const Type& /*to*/) {
  std::string text;
  rule(FromValue<T>(value, from), text);
  return Value::Bytes(std::move(text));
}

Value CastNested(const Row& items, const Type& from, const Type& to, const TimeZone& zone) {
  const auto cast_child = [&](const Value& item, size_t child) {
    return CastValue(item, from.child(child), to.child(child), zone);
  };
  if (from.Is(kUnion)) {
    return Value::Items({items[0], cast_child(items[1], static_cast<size_t>(items[0].integer()))});
  }
  Row result;
  result.reserve(items.size());
  for (const Value& item : items) {
    if (from.Is(kMap)) {
      result.push_back(
          Value::Items({cast_child(item.items()[0], 0), cast_child(item.items()[1], 1)}));
    } else {
      result.push_back(cast_child(item, from.Is(kArray) ? 0 : result.size()));
    }
  }
  return Value::Items(std::move(result));
}

template <typename Test>
bool AllChildren(const Type& from, const Type& to, Test test) {
  return from.kind() == to.kind() &&
         std::ranges::equal(from.children(), to.children(), test, &Field::type, &Field::type);
}

}  // namespace

namespace cast_rules {

bool KeepsValue(const Type& from, const Type& to) {
  if (from.IsNested()) return AllChildren(from, to, KeepsValue);
  if (from.IsInteger() && to.IsInteger()) return from.kind() <= to.kind();
  if (from.Is(kDecimal) && to.Is(kDecimal)) {
    return from.scale() == to.scale() && from.precision() <= to.precision();
  }
  if (to.Is(kString)) return from.IsText() || from.Is(kBinary) || from.Is(kVariant);
  if (to.Is(kBinary)) return !from.Is(kChar) && !from.Is(kVoid);
  const bool is_alike = from.kind() == to.kind() || (from.Is(kChar) && to.Is(kVarchar));
  return is_alike && from.length() <= to.length();
}

bool IsAlwaysNull(const Type& from, const Type& to) {
  return from.Is(kVoid) ||
         ((from.Is(kDate) || from.Is(kInstant)) && (to.IsNumeric() || to.Is(kBoolean)));
}

std::optional<Int128> TimestampOfSeconds(Int128 unscaled, int scale) {
  constexpr int kNanoDigits = 9;
  if (scale > kNanoDigits) {
    unscaled /= PowerOfTen(std::min(scale - kNanoDigits, Type::kMaxPrecision));
    scale = kNanoDigits;
  }
  const std::optional<Int128> nanos = Rescale(unscaled, scale, Type::kMaxPrecision, kNanoDigits);
  return nanos && FitsInt64(*nanos / kNanosPerMilli) ? nanos : std::nullopt;
}

std::optional<Int128> TimestampOfSeconds(double seconds) {
  if (!std::isfinite(seconds)) return std::nullopt;
  const ShortestDigits shortest = ShortestDigitsOf(seconds);
  if (const auto exact = TimestampOfSeconds(shortest.digits, -shortest.exponent)) {
    return UpToYear9999(*exact);
  }
  // TimestampUtils.doubleToTimestamp saturates the seconds, and wraps their products.
  const auto whole = static_cast<uint64_t>(TruncateReal<int64_t>(seconds));
  auto all_nanos = static_cast<uint64_t>(shortest.digits);
  for (int i = -9; i < shortest.exponent; ++i) all_nanos *= 10;
  const auto nanos = static_cast<int32_t>(all_nanos - whole * kNanosPerSecond);
  if (nanos >= kNanosPerSecond || nanos < -kNanosPerSecond) return std::nullopt;
  const Int128 start = Int128{static_cast<int64_t>(whole * 1000)} * kNanosPerMilli;
  return UpToYear9999(start - SplitNanos(start, kNanosPerSecond).nanos + nanos);
}

}  // namespace cast_rules

bool CanCast(const Type& from, const Type& to) {
  if (from.Is(kVoid)) return true;
  if (from.IsNested() || to.IsNested()) return AllChildren(from, to, CanCast);
  if (from.kind() == to.kind() || to.IsText()) return true;
  if (to.Is(kVoid) || to.Is(kVariant)) return false;
  if (from.IsText()) return true;
  if (to.Is(kDate) || to.Is(kInstant)) return from.IsTemporal();
  const auto is_scalar = [](const Type& type) {
    return type.Is(kBoolean) || type.IsNumeric() || type.IsTemporal();
  };
  return is_scalar(from) && is_scalar(to);
}

Value CastValue(const Value& value, const Type& from, const Type& to, const TimeZone& zone) {
  if (value.IsNull() || cast_rules::IsAlwaysNull(from, to)) return {};
  if (!CanCast(from, to)) throw Error(ErrorCode::kSemantic, "Cannot cast {} to {}", from, to);
  if (cast_rules::KeepsValue(from, to)) return value;
  if (from.IsNested()) return CastNested(value.items(), from, to, zone);
  return cast_rules::WithCastRule(from, to, zone, [&]<typename Rule>(const Rule& rule) {
    return Apply(rule, &Rule::operator(), value, from, to);
  });
}

}  // namespace skep
