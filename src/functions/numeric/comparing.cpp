#include <algorithm>
#include <cmath>

#include "functions/declare.h"
#include "functions/families.h"
#include "functions/numeric/real_order.h"
#include "types/coercion.h"
#include "types/decimal.h"
#include "vector/hash_kernel.h"

namespace skep {
namespace {

// The type in which the first `count` arguments compare: failing that the one they share, or
// DOUBLE.
Type ComparisonType(const Call& call, size_t count) {
  for (const auto rule : {CommonTypeForComparison, CommonType}) {
    std::optional<Type> common = Type();
    for (size_t i = 0; i < count && common; ++i) common = rule(*common, ExpectPrimitive(call, i));
    if (common) return *common;
  }
  return kDouble;
}

template <typename T>
KernelPtr ExtremeKernel(size_t count, bool greatest) {
  return PerRowOfMany(count, [greatest](std::span<const T> values) {
    const auto is_below = [](T a, T b) {
      if constexpr (std::is_same_v<T, double>) {
        return IsBelow(a, b);
      } else {
        return a < b;
      }
    };
    return greatest ? std::ranges::max(values, is_below) : std::ranges::min(values, is_below);
  });
}

Binding BindExtreme(const Call& call, bool greatest) {
  ExpectCount(call, 2, kAnyCount);
  const size_t count = call.arguments.size();
  const Type type = ComparisonType(call, count);
  const auto bind = [&](KernelPtr kernel) {
    return Strict(std::vector(count, type), type, std::move(kernel));
  };
  if (type.IsFloating()) return bind(ExtremeKernel<double>(count, greatest));
  switch (PhysicalType(type).InternalType()) {
    case duckdb::PhysicalType::VARCHAR:
      return bind(ExtremeKernel<std::string_view>(count, greatest));
    case duckdb::PhysicalType::INT128:
      return bind(ExtremeKernel<Int128>(count, greatest));
    default:
      return bind(ExtremeKernel<int64_t>(count, greatest));
  }
}

// The bucket of a value that lies `offset` into a range of `width`, counted from 0.
template <typename Real>
int64_t BucketAt(Real offset, Real width, int32_t buckets) {
  const Real bucket = std::floor(static_cast<Real>(buckets) * offset / width);
  return std::isfinite(bucket) ? static_cast<int64_t>(bucket) : -1;
}

int64_t BucketAt(UInt128 offset, UInt128 width, int32_t buckets) {
  if (UInt128 product = 0;
      !__builtin_mul_overflow(offset, static_cast<uint32_t>(buckets), &product)) {
    return static_cast<int64_t>(product / width);
  }
  // Multiplies bit by bit, keeping the remainder below `width`, so that nothing overflows.
  int64_t bucket = 0;
  UInt128 rest = 0;
  const auto add = [&](UInt128 more) {
    const bool carries = rest >= width - more;
    rest = carries ? rest - (width - more) : rest + more;
    bucket += carries ? 1 : 0;
  };
  for (uint32_t bit = std::bit_floor(static_cast<uint32_t>(buckets)); bit != 0; bit /= 2) {
    bucket *= 2;
    add(rest);
    if ((static_cast<uint32_t>(buckets) & bit) != 0) add(offset);
  }
  return bucket;
}

template <typename T, typename Distance = T>
KernelPtr WidthBucketKernel() {
  return PerRow([](T value, T from, T to, int32_t buckets) -> int64_t {
    if (buckets <= 0 || from == to) {
      throw Error(ErrorCode::kInvalidValue,
                  "width_bucket needs two different bounds and at least one bucket");
    }
    if (to < from) std::tie(value, from, to) = std::tuple(-value, -from, -to);
    if (value < from) return 0;
    if (value >= to) return int64_t{buckets} + 1;
    const auto start = static_cast<Distance>(from);
    return 1 + BucketAt(static_cast<Distance>(value) - start, static_cast<Distance>(to) - start,
                        buckets);
  });
}

Binding BindWidthBucket(const Call& call) {
  ExpectCount(call, 4);
  for (size_t i = 0; i < call.arguments.size(); ++i) {
    if (ExpectNumberOrText(call, i).IsText()) RejectArgument(call, i, "a number");
  }
  const Type type = ComparisonType(call, 3);
  const auto bind = [&](KernelPtr kernel) {
    return StrictMayFail({type, type, type, kInt}, kInt, std::move(kernel));
  };
  if (type.Is(kFloat)) return bind(WidthBucketKernel<float>());
  return bind(type.Is(kDouble) ? WidthBucketKernel<double>()
                               : WidthBucketKernel<Int128, UInt128>());
}

Binder Hashing(HashVersion version) {
  return [version](const Call& call) {
    return Binding{.result = kInt,
                   .kernel = HashKernel(ArgumentTypes(call), version, call.context.zone),
                   .may_fail = false};
  };
}

}  // namespace

void AddComparingFunctions(std::vector<Function>& functions) {
  functions.push_back({.name = "greatest",
                       .signature = "greatest(a, b, ...)",
                       .doc = "The highest of the arguments. NULL if any of them is.",
                       .examples = {{"greatest(1, 2.5, 2)", "2.5"}, {"greatest(1, NULL)", "NULL"}},
                       .bind = [](const Call& call) { return BindExtreme(call, true); }});
  functions.push_back({.name = "least",
                       .signature = "least(a, b, ...)",
                       .doc = "The lowest of the arguments. NULL if any of them is.",
                       .examples = {{"least('b', 'a')", "a"}},
                       .bind = [](const Call& call) { return BindExtreme(call, false); }});
  functions.push_back(
      {.name = "width_bucket",
       .signature = "width_bucket(x, from, to, n)",
       .doc = "Which of n equal buckets between the bounds holds x: 1 to n, or 0 before the first "
              "and n + 1 after the last.",
       .examples = {{"width_bucket(35, 0, 100, 10)", "4"}},
       .bind = BindWidthBucket});
  functions.push_back({.name = "hash",
                       .signature = "hash(a, ...)",
                       .doc = "The hash by which tables of bucketing version 1 place a row.",
                       .examples = {{"hash('a', 1)", "3008"}},
                       .bind = Hashing(HashVersion::kJava)});
  functions.push_back({.name = "murmur_hash",
                       .signature = "murmur_hash(a, ...)",
                       .doc = "The hash by which tables of bucketing version 2 place a row.",
                       .examples = {{"murmur_hash(1)", "1321152925"}},
                       .bind = Hashing(HashVersion::kMurmur)});
}

}  // namespace skep
