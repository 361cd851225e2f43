#include "formats/file_format.h"

#include "types/cast.h"
#include "vector/kernel.h"

namespace skep {

KernelPtr FileFormat::Conversion(const Type& from, const Type& to) const {
  if (!from.Is(TypeKind::kTimestamp) || !to.IsInteger()) return nullptr;
  // Hive's converters keep the low bits of the seconds, where CAST gives NULL.
  return MakeKernel([from, to](DataChunk& arguments, Vector& result) {
    std::vector<Value> values;
    ReadValues(arguments.data[0], from, arguments.size(), values);
    for (size_t row = 0; row < values.size(); ++row) {
      const Value seconds = CastValue(values[row], from, TypeKind::kBigInt, {});
      WriteValue(CastValue(seconds, TypeKind::kBigInt, to, {}), to, row, result);
    }
    duckdb::FlatVector::SetSize(result, values.size());
  });
}

}  // namespace skep
