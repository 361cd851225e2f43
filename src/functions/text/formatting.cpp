// Functions that print numbers and other values by a pattern.

#include "functions/argument_kinds.h"
#include "functions/families.h"
#include "functions/java/decimal_format.h"
#include "functions/java/formatter.h"
#include "functions/pattern_cache.h"

namespace skep {
namespace {

DecimalFormat WithPlaces(int64_t places) {
  if (places < 0) {
    throw Error(ErrorCode::kInvalidValue, "format_number cannot print {} decimal places", places);
  }
  return DecimalFormat::Grouped(places);
}

Binding BindFormatNumber(const Call& call) {
  ExpectCount(call, 2);
  const Type& given = call.arguments[0].type;
  if (!given.IsNumeric() && !given.Is(kVoid)) RejectArgument(call, 0, "a number");
  const bool exact = given.IsInteger() || given.Is(kDecimal);
  const Type number = exact ? given : kDouble;
  const int scale = given.Is(kDecimal) ? given.scale() : 0;

  if (call.arguments[1].type.Is(kString)) {
    const Value pattern = ExpectConstant(call, 1, kString);
    if (pattern.IsNull()) return Always(Value(), kString);
    const DecimalFormat format(pattern.bytes());
    const auto of_exact = [=](Int128 x, std::string& out) { format.Format(x, scale, out); };
    const auto of_double = [=](double x, std::string& out) { format.Format(x, out); };
    return Strict({number, kString}, kString, exact ? PerRow(of_exact) : PerRow(of_double));
  }

  const Type& places = call.arguments[1].type;
  if (!places.IsInteger() && !places.Is(kVoid)) RejectArgument(call, 1, "an integer or a pattern");
  const auto of_exact = [scale](Int128 x, int64_t count, std::string& out) {
    WithPlaces(count).Format(x, scale, out);
  };
  const auto of_double = [](double x, int64_t count, std::string& out) {
    WithPlaces(count).Format(x, out);
  };
  return StrictMayFail({number, kBigInt}, kString, exact ? PerRow(of_exact) : PerRow(of_double));
}

Binding BindPrintf(const Call& call) {
  ExpectCount(call, 1, kAnyCount);
  std::vector<Type> types = {ExpectText(call, 0)};
  for (size_t i = 1; i < call.arguments.size(); ++i) {
    const Type& type = ExpectPrimitive(call, i);
    if (type.Is(kDecimal)) {
      types.emplace_back(kDouble);
    } else {
      types.push_back(type.IsTemporal() || type.IsInterval() ? kString : type);
    }
  }
  auto print = [types, formats = PatternCache<Formatter>()](std::span<const Value> row) mutable {
    if (row[0].IsNull()) return Value();
    std::string text;
    formats.Get(row[0].bytes()).Format(row.subspan(1), std::span(types).subspan(1), text);
    return Value::Bytes(std::move(text));
  };
  return {.arguments = types, .result = kString, .kernel = PerValueRow(types, kString, print)};
}

}  // namespace

void AddFormattingFunctions(std::vector<Function>& functions) {
  functions.push_back(
      {.name = "format_number",
       .signature = "format_number(number, places | pattern)",
       .doc = "The number with commas and so many decimal places, or by a constant pattern of "
              "Java's DecimalFormat. Ties round to even.",
       .examples = {{"format_number(12345.675, 2)", "12,345.68"},
                    {"format_number(0.256, '0.0%')", "25.6%"}},
       .bind = BindFormatNumber});
  functions.push_back(
      {.name = "printf",
       .signature = "printf(format, value, ...)",
       .doc = "The values printed by a format of Java's Formatter. %t takes milliseconds.",
       .examples = {{"printf('%s: %05d, %.2f', 'bees', 42, 1.005)", "bees: 00042, 1.01"}},
       .bind = BindPrintf});
}

}  // namespace skep
