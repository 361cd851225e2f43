#include "functions/intrinsics.h"

#include "common/error.h"
#include "functions/declare.h"
#include "functions/nested/vectors.h"
#include "types/decimal.h"
#include "vector/flat.h"
#include "vector/per_row.h"

namespace skep {

Binding BindFieldOfElements(const Type& array, size_t field) {
  const Type result = Type::Array(array.child(0).child(field));
  return Strict({}, result, MakeKernel([field](DataChunk& arguments, Vector& out) {
                  const idx_t count = arguments.size();
                  const Lists lists(arguments.data[0]);
                  CopyRanges(arguments.data[0], count, out);
                  for (idx_t row = 0; row < count; ++row) {
                    if (lists[row] == nullptr) SetNull(out, row);
                  }
                  SetElements(out, FieldOf(Flat(ElementsOf(arguments.data[0])), field));
                }));
}

Binding BindDecimalOrder(const Type& left, const Type& right) {
  const int scale = std::max(left.scale(), right.scale());
  return Strict({}, kInt,
                PerRow([scale, left_scale = left.scale(), right_scale = right.scale()](
                           Int128 a, Int128 b) -> int32_t {
                  const auto x = Rescale(a, left_scale, Type::kMaxPrecision, scale);
                  const auto y = Rescale(b, right_scale, Type::kMaxPrecision, scale);
                  // The one that overflows at the finer scale has the greater magnitude.
                  if (!x) return a < 0 ? -1 : 1;
                  if (!y) return b < 0 ? 1 : -1;
                  return static_cast<int32_t>(*x > *y) - static_cast<int32_t>(*x < *y);
                }));
}

Binding BindAssertion(const Error& error) {
  return {.result = kBoolean, .kernel = PerRow([error](bool holds) {
                                if (!holds) throw Error(error);
                                return true;
                              })};
}

}  // namespace skep
