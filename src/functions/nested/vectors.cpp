#include "functions/nested/vectors.h"

#include <algorithm>
#include <utility>

namespace skep {

using duckdb::FlatVector;
using duckdb::ListVector;

namespace {

void SetAllNull(Vector& vector, idx_t count) {
  FlatVector::ValidityMutable(vector).SetAllInvalid(count);
  if (vector.GetType().InternalType() != duckdb::PhysicalType::STRUCT) return;
  for (Vector& field : duckdb::StructVector::GetEntries(vector)) SetAllNull(field, count);
}

}  // namespace

Vector Gather(const Vector& source, const Picks& picks) {
  const idx_t count = picks.size();
  const auto present = std::ranges::find_if(picks, [](auto pick) { return pick != kNoRow; });
  if (present == picks.end()) {
    Vector nulls(source.GetType(), std::max<idx_t>(count, 1),
                 duckdb::VectorDataInitialization::ZERO_INITIALIZE);
    FlatVector::SetSize(nulls, count);
    SetAllNull(nulls, count);
    return nulls;
  }

  duckdb::SelectionVector selection(count);
  duckdb::sel_t* const rows = selection.data();
  const duckdb::sel_t stand_in = *present;
  bool has_nulls = false;
  for (idx_t row = 0; row < count; ++row) {
    has_nulls |= picks[row] == kNoRow;
    rows[row] = picks[row] == kNoRow ? stand_in : picks[row];
  }
  Vector gathered = Vector::Ref(source);
  gathered.Flatten(selection, count);
  for (idx_t row = 0; has_nulls && row < count; ++row) {
    if (picks[row] == kNoRow) SetNull(gathered, row);
  }
  return gathered;
}

Vector Concatenate(const std::vector<const Vector*>& parts) {
  idx_t count = 0;
  for (const Vector* part : parts) count += part->size();
  Vector all(parts.front()->GetType(), std::max<idx_t>(count, 1));
  for (const Vector* part : parts) all.Append(*part, part->size());
  return all;
}

Vector Interleave(const std::vector<const Vector*>& columns, idx_t width) {
  const idx_t count = columns.front()->size();
  Picks picks(count * width, kNoRow);
  for (idx_t column = 0; column < columns.size(); ++column) {
    for (idx_t row = 0; row < count; ++row) {
      picks[row * width + column] = static_cast<duckdb::sel_t>(column * count + row);
    }
  }
  if (columns.size() == 1) return Gather(*columns.front(), picks);
  return Gather(Concatenate(columns), picks);
}

Vector Structs(const duckdb::LogicalType& type, const std::vector<const Vector*>& fields,
               idx_t count) {
  duckdb::vector<Vector> children;
  children.reserve(fields.size());
  for (const Vector* field : fields) children.push_back(Vector::Ref(*field));
  Vector structs(type, duckdb::make_buffer<duckdb::VectorStructBuffer>(std::move(children),
                                                                       duckdb::capacity_t(count)));
  FlatVector::SetSize(structs, count);
  return structs;
}

Vector ElementStructs(const Vector& lists, const std::vector<const Vector*>& fields, idx_t count) {
  return Structs(duckdb::ListType::GetChildType(lists.GetType()), fields, count);
}

void SetElements(Vector& lists, const Vector& elements) {
  ListVector::GetChildMutable(lists).Reference(elements);
}

Vector IntVector(const std::vector<int32_t>& numbers) {
  Vector vector(PhysicalType(TypeKind::kInt), std::max<idx_t>(numbers.size(), 1));
  std::ranges::copy(numbers, RowsOf<int32_t>(vector, numbers.size()));
  return vector;
}

void CopyRanges(const Vector& source, idx_t count, Vector& result) {
  const Lists lists(source);
  auto* const ranges = RowsOf<list_entry_t>(result, count);
  for (idx_t row = 0; row < count; ++row) {
    const list_entry_t* range = lists[row];
    ranges[row] = range != nullptr ? *range : list_entry_t(0, 0);
  }
}

void SetEqualRanges(idx_t count, idx_t length, Vector& result) {
  auto* const ranges = RowsOf<list_entry_t>(result, count);
  for (idx_t row = 0; row < count; ++row) ranges[row] = {row * length, length};
}

TextColumn::TextColumn()
    : vector_(PhysicalType(TypeKind::kString)),
      heap_(&duckdb::StringVector::GetStringHeap(vector_)) {
  texts_.reserve(kBatchRows);
}

const Vector& TextColumn::Finish() {
  vector_.Reserve(texts_.size());
  std::ranges::copy(texts_, RowsOf<duckdb::string_t>(vector_, texts_.size()));
  for (const idx_t row : nulls_) SetNull(vector_, row);
  return vector_;
}

KernelPtr TextListKernel(AddTexts add) {
  return MakeKernel([add = std::move(add)](DataChunk& arguments, Vector& result) {
    const Texts firsts(arguments.data.front());
    const Texts seconds(arguments.data.back());
    const idx_t count = arguments.size();
    auto* const ranges = RowsOf<list_entry_t>(result, count);
    TextColumn elements;
    for (idx_t row = 0; row < count; ++row) {
      const idx_t start = elements.size();
      const auto first = firsts[row];
      const auto second = seconds[row];
      if (first && second) {
        add(*first, *second, elements);
      } else {
        SetNull(result, row);
      }
      ranges[row] = {start, elements.size() - start};
    }
    SetElements(result, elements.Finish());
  });
}

}  // namespace skep
