#include "tables/delta/checkpoint_columns.h"

#include <fmt/ranges.h>

#include "common/error.h"

namespace skep::delta {

using duckdb::FlatVector;

CheckpointColumn::CheckpointColumn(const Schema& schema, FieldPath path,
                                   std::vector<ColumnRequest>& requests)
    : name_(fmt::format("{}", fmt::join(path.begin(), path.end(), "."))) {
  std::vector<const Field*> fields;
  std::span<const Field> candidates = schema;
  for (const std::string_view name : path) {
    const std::optional<size_t> found = FindField(candidates, name);
    if (!found || candidates[*found].type.Is(TypeKind::kVoid)) return;
    const Field& field = candidates[*found];
    fields.push_back(&field);
    candidates =
        field.type.Is(TypeKind::kStruct) ? field.type.children() : std::span<const Field>();
  }
  type_ = fields.back()->type;
  depth_ = fields.size() - 1;
  Type projected = type_;
  for (size_t i = depth_; i > 0; --i) projected = Type::Struct({{fields[i]->name, projected}});
  buffer_ = std::make_unique<DataChunk>();
  buffer_->Initialize(duckdb::Allocator::DefaultAllocator(), {PhysicalType(projected)});
  request_ = requests.size();
  requests.push_back({static_cast<size_t>(fields.front() - schema.data()), projected});
}

void CheckpointColumn::Require(bool fits) const {
  if (exists() && !fits) {
    throw Error(ErrorCode::kCorruptFile, "The Delta checkpoint's field {} cannot have the type {}",
                name_, type_);
  }
}

void CheckpointColumn::Read(BatchReader& reader, Selection rows) {
  if (!exists()) return;
  buffer_->Reset();
  reader.Read(request_, rows, buffer_->data[0]);
  leaf_ = buffer_->data.data();
  leaf_->Flatten();
  for (size_t i = 0; i < depth_; ++i) {
    leaf_ = duckdb::StructVector::GetEntries(*leaf_).data();
    leaf_->Flatten();
  }
  rows_ = rows.count;
  values_.clear();
}

bool CheckpointColumn::IsNull(size_t row) const {
  return !exists() || FlatVector::IsNull(*leaf_, row);
}

bool CheckpointColumn::HasAction(size_t row) const {
  return !FlatVector::IsNull(buffer_->data[0], row);
}

std::string_view CheckpointColumn::Text(size_t row) const {
  return exists() ? TextAt(*leaf_, row) : std::string_view();
}

std::optional<int64_t> CheckpointColumn::Count(size_t row) const {
  if (IsNull(row)) return std::nullopt;
  if (type_.Is(TypeKind::kBigInt)) return FlatVector::GetData<int64_t>(*leaf_)[row];
  if (type_.Is(TypeKind::kInt)) return FlatVector::GetData<int32_t>(*leaf_)[row];
  return std::nullopt;
}

const Value& CheckpointColumn::ValueAt(size_t row) {
  static const Value kNull;
  if (IsNull(row)) return kNull;
  if (values_.empty()) ReadValues(*leaf_, type_, rows_, values_);
  return values_[row];
}

std::string_view TextAt(const Vector& strings, size_t row) {
  if (FlatVector::IsNull(strings, row)) return {};
  return View(FlatVector::GetData<duckdb::string_t>(strings)[row]);
}

}  // namespace skep::delta
