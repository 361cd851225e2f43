#include "common/error.h"
#include "types/cast.h"
#include "types/cast_rules.h"
#include "vector/per_row.h"

namespace skep {

KernelPtr CastKernel(const Type& from, const Type& to, const TimeZone& zone) {
  if (!CanCast(from, to)) throw Error(ErrorCode::kSemantic, "Cannot cast {} to {}", from, to);
  if (cast_rules::KeepsValue(from, to) && PhysicalType(from) == PhysicalType(to)) return nullptr;
  if (cast_rules::IsAlwaysNull(from, to)) {
    return MakeKernel([to](DataChunk& arguments, Vector& result) {
      SetConstant({}, to, arguments.size(), result);
    });
  }
  if (from.IsNested()) {
    return PerValueRow({from}, to, [=](std::span<const Value> arguments) {
      return CastValue(arguments[0], from, to, zone);
    });
  }
  return cast_rules::WithCastRule(from, to, zone,
                                  [](auto rule) { return PerRow(std::move(rule)); });
}

}  // namespace skep
