#include <numeric>

#include "common/error.h"
#include "types/cast.h"
#include "types/cast_rules.h"
#include "vector/flat.h"
#include "vector/inner_kernel.h"
#include "vector/per_row.h"

namespace skep {
namespace {

using duckdb::FlatVector;
using duckdb::ListVector;

// Casts the fields of a struct, the members of a union, or the keys and values of a map's entries.
KernelPtr FieldsKernel(const Type& from, const Type& to, const TimeZone& zone) {
  std::vector<InnerKernel> casts;
  if (from.Is(TypeKind::kUnion)) casts.emplace_back(nullptr, PhysicalType(TypeKind::kTinyInt));
  for (size_t i = 0; i < from.children().size(); ++i) {
    casts.emplace_back(CastKernel(from.child(i), to.child(i), zone), PhysicalType(to.child(i)));
  }
  return MakeKernel([casts = std::move(casts)](DataChunk& arguments, Vector& result) mutable {
    const idx_t count = arguments.size();
    Vector structs = Flat(arguments.data[0]);
    FlatVector::SetSize(result, count);
    FlatVector::ValidityMutable(result).Copy(FlatVector::ValidityMutable(structs), count);
    for (size_t i = 0; i < casts.size(); ++i) {
      duckdb::StructVector::GetEntries(result)[i].Reference(
          casts[i](duckdb::StructVector::GetEntries(structs)[i], count));
    }
  });
}

// Casts only the elements that the lists hold: a filter leaves those of dropped rows in the child.
KernelPtr ElementsKernel(InnerKernel cast) {
  return MakeKernel([cast = std::move(cast)](DataChunk& arguments, Vector& result) mutable {
    const idx_t count = arguments.size();
    Vector lists = Flat(arguments.data[0]);
    const duckdb::ValidityMask& validity = FlatVector::ValidityMutable(lists);
    const auto* const given = FlatVector::GetData<duckdb::list_entry_t>(lists);
    FlatVector::SetSize(result, count);
    FlatVector::ValidityMutable(result).Copy(validity, count);
    auto* const ranges = FlatVector::GetDataMutable<duckdb::list_entry_t>(result);
    idx_t total = 0;
    for (idx_t row = 0; row < count; ++row) {
      ranges[row] = {total, validity.RowIsValid(row) ? given[row].length : 0};
      total += ranges[row].length;
    }
    if (total == 0) return;
    duckdb::SelectionVector held(total);
    for (idx_t row = 0; row < count; ++row) {
      std::iota(held.data() + ranges[row].offset,
                held.data() + ranges[row].offset + ranges[row].length, given[row].offset);
    }
    Vector elements = Vector::Ref(ListVector::GetChild(lists));
    elements.Flatten(held, total);
    ListVector::GetChildMutable(result).Reference(cast(elements, total));
  });
}

KernelPtr NestedKernel(const Type& from, const Type& to, const TimeZone& zone) {
  if (!from.Is(TypeKind::kArray) && !from.Is(TypeKind::kMap)) return FieldsKernel(from, to, zone);
  return ElementsKernel({from.Is(TypeKind::kMap) ? FieldsKernel(from, to, zone)
                                                 : CastKernel(from.child(0), to.child(0), zone),
                         duckdb::ListType::GetChildType(PhysicalType(to))});
}

}  // namespace

KernelPtr CastKernel(const Type& from, const Type& to, const TimeZone& zone) {
  if (!CanCast(from, to)) throw Error(ErrorCode::kSemantic, "Cannot cast {} to {}", from, to);
  if (cast_rules::KeepsValue(from, to) && PhysicalType(from) == PhysicalType(to)) return nullptr;
  if (cast_rules::IsAlwaysNull(from, to)) {
    return MakeKernel([to](DataChunk& arguments, Vector& result) {
      SetConstant({}, to, arguments.size(), result);
    });
  }
  if (from.IsNested()) return NestedKernel(from, to, zone);
  return cast_rules::WithCastRule(from, to, zone,
                                  [](auto rule) { return PerRow(std::move(rule)); });
}

}  // namespace skep
