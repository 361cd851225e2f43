#include "types/coercion.h"

#include <algorithm>

#include "common/strings.h"
#include "types/decimal.h"

namespace skep {
namespace {

using enum TypeKind;
using Rule = std::optional<Type> (*)(const Type&, const Type&);

bool HaveSameShape(const Type& left, const Type& right) {
  return left.kind() == right.kind() && left.children().size() == right.children().size();
}

std::optional<Type> CombineChildren(const Type& left, const Type& right, Rule rule) {
  if (!HaveSameShape(left, right)) return std::nullopt;
  std::vector<Field> children(left.children().begin(), left.children().end());
  for (size_t i = 0; i < children.size(); ++i) {
    const Field& other = right.children()[i];
    if (left.Is(kStruct) && !EqualsIgnoreCase(children[i].name, other.name)) return std::nullopt;
    std::optional<Type> type = rule(children[i].type, other.type);
    if (!type) return std::nullopt;
    children[i].type = *std::move(type);
  }
  return left.WithChildren(std::move(children));
}

// Keeps all integer digits, and as much of the fraction as then fits.
Type CommonDecimal(const Type& left, const Type& right) {
  const int whole = std::max(left.precision() - left.scale(), right.precision() - right.scale());
  const int scale = std::min(std::max(left.scale(), right.scale()), Type::kMaxPrecision - whole);
  return Type::Decimal(whole + scale, scale);
}

// What the three rules share: bare NULLs, nested types, and two types of one group.
std::optional<Type> CommonInGroup(const Type& left, const Type& right, Rule rule) {
  if (left == right || right.Is(kVoid)) return left;
  if (left.Is(kVoid)) return right;
  if (left.IsNested()) return CombineChildren(left, right, rule);
  const Type& wider = left.kind() > right.kind() ? left : right;
  if (left.IsNumeric() && right.IsNumeric()) {
    return wider.Is(kDecimal) ? CommonDecimal(DecimalTypeOf(left), DecimalTypeOf(right)) : wider;
  }
  if (left.IsText() && right.IsText()) {
    if (left.kind() != right.kind()) return kString;
    return left.length() > right.length() ? left : right;
  }
  if (left.IsTemporal() && right.IsTemporal()) return wider;
  return std::nullopt;
}

}  // namespace

bool ConvertsImplicitly(const Type& from, const Type& to) {
  if (from.Is(kVoid)) return true;
  if (from.IsNested()) {
    return HaveSameShape(from, to) &&
           std::ranges::equal(from.children(), to.children(), ConvertsImplicitly, &Field::type,
                              &Field::type);
  }
  if (from.kind() == to.kind()) return true;
  if (to.IsText()) return from.IsText() || from.IsNumeric() || from.IsTemporal();
  if (from.IsText()) return to.Is(kDouble);
  return from.IsNumeric() && to.IsNumeric() && from.kind() < to.kind();
}

std::optional<Type> CommonType(const Type& left, const Type& right) {
  if (std::optional<Type> common = CommonInGroup(left, right, CommonType)) return common;
  const Type& text = left.IsText() ? left : right;
  const Type& other = left.IsText() ? right : left;
  if (text.IsText() && (other.IsNumeric() || other.IsTemporal())) return text;
  return std::nullopt;
}

std::optional<Type> CommonTypeForComparison(const Type& left, const Type& right) {
  if (std::optional<Type> common = CommonInGroup(left, right, CommonTypeForComparison)) {
    return common;
  }
  const Type& low = left.kind() < right.kind() ? left : right;
  const Type& high = left.kind() < right.kind() ? right : left;
  if (low.IsText() && high.IsTemporal()) return high;
  if (low.IsNumeric() && (high.IsText() || high.Is(kTimestamp))) return kDouble;
  return std::nullopt;
}

Type WithLowerCaseFields(const Type& type) {
  if (!type.IsNested()) return type;
  std::vector<Field> children(type.children().begin(), type.children().end());
  for (Field& child : children) {
    child.name = ToLower(child.name);
    child.type = WithLowerCaseFields(child.type);
  }
  return type.WithChildren(std::move(children));
}

std::optional<Type> CommonTypeForUnion(const Type& left, const Type& right) {
  return CommonInGroup(left, right, CommonTypeForUnion);
}

}  // namespace skep
