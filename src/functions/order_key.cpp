#include "functions/order_key.h"

#include "functions/declare.h"
#include "functions/nested/sort_keys.h"

namespace skep {

Binding BindOrderKey(const Type& type) {
  return Strict({}, kBinary, MakeKernel([type](DataChunk& arguments, Vector& result) {
                  result.Reference(OrderBytes(arguments.data[0], type));
                }));
}

Binding BindNestedExtreme(Accumulator accumulator, const Type& type) {
  const Type keyed = Type::Struct({{"key", kBinary}, {"value", type}});
  const KernelPtr add_key = MakeKernel([type](DataChunk& arguments, Vector& result) {
    const Vector keys = OrderBytes(arguments.data[0], type);
    const Texts present(keys);
    Picks picks(arguments.size(), kNoRow);
    for (duckdb::sel_t row = 0; row < picks.size(); ++row) {
      if (present[row]) picks[row] = row;
    }
    result.Reference(
        Gather(Structs(result.GetType(), {&keys, &arguments.data[0]}, picks.size()), picks));
  });
  return {.result = type,
          .kernel = MakeKernel([](DataChunk& totals, Vector& result) {
            result.Reference(FieldOf(totals.data[0], 1));
          }),
          .parts = {{accumulator, {{.kernel = add_key, .type = keyed}}, keyed}}};
}

}  // namespace skep
