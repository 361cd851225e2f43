#include "formats/parquet/conversion.h"

#include <cmath>
#include <limits>

#include "types/decimal.h"
#include "types/utf8.h"
#include "vector/per_row.h"

namespace skep::parquet_format {
namespace {

// An integer type holds from minus this up to one less than this.
Int128 IntegerLimit(const Type& type) {
  return Int128{1} << (8 * duckdb::GetTypeIdSize(PhysicalType(type).InternalType()) - 1);
}

// A number that the integer type cannot hold exactly is NULL.
KernelPtr ToInteger(const Type& from, const Type& to) {
  const Int128 limit = IntegerLimit(to);
  if (from.IsFloating()) {
    return PerRow([limit = static_cast<double>(limit)](double value) -> std::optional<int64_t> {
      if (value != std::trunc(value) || value < -limit || value >= limit) return std::nullopt;
      return static_cast<int64_t>(value);
    });
  }
  const Int128 one = PowerOfTen(from.Is(TypeKind::kDecimal) ? from.scale() : 0);
  return PerRow([limit, one](Int128 value) -> std::optional<int64_t> {
    const Int128 whole = one == 1 ? value : value / one;
    if (whole * one != value || whole < -limit || whole >= limit) return std::nullopt;
    return static_cast<int64_t>(whole);
  });
}

// So is a DOUBLE that would become infinite or zero.
KernelPtr ToFloat() {
  return PerRow([](double value) -> std::optional<float> {
    using Limits = std::numeric_limits<float>;
    const double size = std::abs(value);
    const bool is_lost =
        (size > Limits::max() && !std::isinf(size)) || (size < Limits::denorm_min() && size != 0);
    return is_lost ? std::nullopt : std::optional(static_cast<float>(value));
  });
}

KernelPtr DecimalToText(const Type& from, const Type& to) {
  return PerRow([scale = from.scale(), to](Int128 unscaled, std::string& out) {
    const Decimal shortest = WithoutTrailingZeros({unscaled, scale});
    AppendDecimal(shortest.unscaled, shortest.scale, out);
    out.resize(FitText(out, to).size());
  });
}

}  // namespace

KernelPtr Conversion(const Type& from, const Type& to) {
  if (from.IsNumeric() && to.IsInteger() && from.kind() > to.kind()) return ToInteger(from, to);
  if (from.Is(TypeKind::kDouble) && to.Is(TypeKind::kFloat)) return ToFloat();
  if (from.Is(TypeKind::kDecimal) && to.IsText()) return DecimalToText(from, to);
  return nullptr;
}

}  // namespace skep::parquet_format
